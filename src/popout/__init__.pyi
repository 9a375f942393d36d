# The public names. Type checkers read this file, and `__init__.py` imports from it on first use.

from . import examples as examples
from . import skimage as skimage
from . import sklearn as sklearn
from .batch.chunks import StoredGrouping as StoredGrouping
from .batch.chunks import in_chunks as in_chunks
from .bias.attention import Attention as Attention
from .bias.background import Background as Background
from .bias.box import Box as Box
from .bias.colour_model import ColourModel as ColourModel
from .bias.constraint import Constraint as Constraint
from .bias.constraint import Subspace as Subspace
from .bias.links import CannotLink as CannotLink
from .bias.links import MustLink as MustLink
from .bias.marks import Marks as Marks
from .bias.preference import Preference as Preference
from .bias.shape import Shape as Shape
from .bias.strokes import Stroke as Stroke
from .errors import Cancelled as Cancelled
from .errors import ConvergenceError as ConvergenceError
from .errors import InputError as InputError
from .files.marks import read_marks as read_marks
from .files.painting import Painting as Painting
from .files.read import read as read
from .methods.directed import factorize_directed as factorize_directed
from .methods.factorization import factorize as factorize
from .methods.foreground_cut import foreground_cut as foreground_cut
from .methods.hyperedges import factorize_hyperedges as factorize_hyperedges
from .methods.l1_fit import factorize_l1 as factorize_l1
from .methods.ncut import normalized_cut as normalized_cut
from .methods.top_down import factorize_around as factorize_around
from .scenes.edgels import Edgels as Edgels
from .scenes.graph import Graph as Graph
from .scenes.image import Image as Image
from .scenes.points import Points as Points
from .skimage import random_walker as random_walker
from .verbs.embed import embed as embed
from .verbs.figure import figure as figure
from .verbs.groups import groups as groups
from .verbs.report import Report as Report
from .verbs.results import Embedding as Embedding
from .verbs.results import Grouping as Grouping

__version__: str
from .verbs.learn import learn as learn
from .verbs.model import Model as Model
from .verbs.objects import objects as objects
