"""The options that the verbs share. Nothing heavy is imported here, so that --help is quick."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Option


def _option(metavar: str | None, text: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=text, show_default=False)


@dataclass(frozen=True)
class Options:
    marks: Annotated[
        Path | None,
        _option("FILE", "Labels, coloured strokes, a trimap, a table, COCO or labelme."),
    ] = None
    figure_colour: Annotated[str | None, _option("COLOUR", "Which strokes are the figure.")] = None
    box: Annotated[
        list[str] | None,
        _option("X0,Y0,X1,Y1", "One figure lies in each. Or a table, COCO or labelme."),
    ] = None
    must_link: Annotated[
        list[str] | None,
        _option("FILE|PAIR", "Rows A,B (from 0) or pixels X1,Y1,X2,Y2 share a group."),
    ] = None
    cannot_link: Annotated[
        list[str] | None, _option("FILE|PAIR", "These do not share a group.")
    ] = None
    prefer: Annotated[
        str | None, _option("FILE|COLOUR", "A map from ground to figure, or the figure's colour.")
    ] = None
    background: Annotated[Path | None, _option("FRAME", "The same view with nothing in it.")] = None
    shape: Annotated[Path | None, _option("DIR", "A folder of silhouettes like the figure.")] = None
    attend: Annotated[list[str] | None, _option("X,Y,RADIUS", "Where to look.")] = None
    hints: Annotated[Path | None, _option("FILE|DIR", "Strokes, as paint saves them.")] = None
    model: Annotated[Path | None, _option("FILE", "What popout learn saved.")] = None
    object_model: Annotated[
        str | None, _option("NAME", "sam2, or another SAM, for the marks and boxes to prompt.")
    ] = None
    features: Annotated[
        str | None, _option("NAME|FILE", "colour, dinov2, another model, or an npy file.")
    ] = None
    kind: Annotated[
        str | None, _option("KIND", "Read as image, points, edgels or graph.", "--as")
    ] = None
    columns: Annotated[str | None, _option("A,B,...", "A table's columns, by name or number.")] = (
        None
    )
    metric: Annotated[str | None, _option("NAME", "euclidean, cosine or haversine.")] = None
    standardise: Annotated[
        bool | None,
        _option(
            None,
            "Scale each column to one range. By default, if their units are unlike.",
            "--standardise/--no-standardise",
        ),
    ] = None
    decimal: Annotated[
        str | None, _option("MARK", "A table's decimal mark, where it is ambiguous.")
    ] = None
    header: Annotated[
        bool | None,
        _option(None, "Whether a table's first row names its columns.", "--header/--no-header"),
    ] = None
    page: Annotated[int | None, _option("N", "One page, frame or sheet, from 1.")] = None
    directed: Annotated[
        bool, _option(None, "Edges run from source to target only.", "--directed")
    ] = False
    channel_axis: Annotated[str | None, _option("AXIS|none", "An array's axis of channels.")] = None
    rgb: Annotated[
        bool | None,
        _option(
            None, "Whether the channels are colour. By default, as the file says.", "--rgb/--no-rgb"
        ),
    ] = None
    spacing: Annotated[
        str | None, _option("[Z,]Y,X", "The size of a pixel, in place of the file's.")
    ] = None
    mask: Annotated[Path | None, _option("FILE", "Non-zero where pixels take part.")] = None
    mask_nan: Annotated[bool, _option(None, "Leave out pixels that are NaN.", "--mask-nan")] = False
    repulsion: Annotated[bool, _option(None, "Let unlike elements repel.", "--repulsion")] = False
    scale: Annotated[
        list[str] | None, _option("NAME=VALUE", "Set one of the affinity's scales by hand.")
    ] = None
    device: Annotated[str | None, _option("NAME", "cuda, to solve on a GPU through PyTorch.")] = (
        None
    )
    quiet: Annotated[bool, _option(None, "Print errors only.", "--quiet", "-q")] = False


@dataclass(frozen=True)
class Outputs:
    output: Annotated[
        list[str] | None,
        _option(
            "OUT",
            "Labels: png, tif, nii, nrrd, zarr, npy, csv, xlsx or h5ad; or a folder. "
            "A data set: COCO json, YOLO yaml or geojson.",
            "-o",
            "--output",
        ),
    ] = None
    overlay: Annotated[str | None, _option("FILE", "A picture of the result on the scene.")] = None
    cutout: Annotated[str | None, _option("FILE", "The image without its ground.")] = None
    hard_edges: Annotated[bool, _option(None, "Cut out with no soft edge.", "--hard-edges")] = False
    backdrop: Annotated[str | None, _option("COLOUR", "Put the cut-out on a solid colour.")] = None
    table: Annotated[
        str | None, _option("FILE", "One row a group, for all inputs: csv, tsv or xlsx.")
    ] = None
    names: Annotated[str | None, _option("A,B,...", "The classes' names in a data set.")] = None
    run_lengths: Annotated[
        bool, _option(None, "COCO masks as run lengths, not polygons.", "--run-lengths")
    ] = False
