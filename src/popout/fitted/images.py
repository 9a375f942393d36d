"""Every fitted number of the defaults for images, beside its formula.

`benchmarks/fit.py` fits them on every other file of the data sets, and writes them here. Lengths
are in units that give the image an area of 1, and rel(v) is v over its mean along all borders.
Evidence is per unit of area, and positive for the figure.
"""

from dataclasses import dataclass


@dataclass
class Fitted:
    # A cell's look: its colour on the principal axes, over variance ^ (whitening / 2), at unit
    # spread; then texture x log roughness. Likeness = (1 + |difference / look_scale|^2) ^ -3.
    whitening: float = 0.616
    texture: float = 0.808
    look_scale: float = 0.182
    # Appearance = looks x log(mean likeness to a class), saturating at 2.5.
    looks: float = 0.287
    # A border binds by length x (exp(-look_step rel(step in look) - edge_step rel(contrast))
    # + floor).
    look_step: float = 1.55
    edge_step: float = 0.829
    floor: float = 0.0114
    # Each round multiplies that by (softness + |step in the last solution|) ^ -sharpening.
    softness: float = 0.4
    sharpening: float = 3.46
    # A cell is drawn to its class by strength x evidence x area / window's area.
    strength: float = 6.51
    # A user's preference, in degrees, is evidence of preference x that.
    preference: float = 7.24

    # Subject = depth x tanh(path from the surroundings / 2 mean paths) + centre x focus - doubt
    # + (box + fill (1/2 - r^2)) x (1 - window's side), where r is the offset in the window, and
    # focus = exp(-r^2 / centre_width). depth is multiplied by window's side ^ box_depth.
    depth: float = 1.1
    centre: float = 0.145
    centre_width: float = 0.215
    doubt: float = 0.928
    fill: float = 1.05
    box: float = 1.42
    box_depth: float = 0.199
    # The frame draws a cell to the ground by frame x contact x window's side ^ 4.
    frame: float = 1.27
    # A path's step is rel(step in look) ^ 2 + path_distance x rel(distance).
    path_distance: float = 1.07

    # With f and g the distances to the nearest figure mark, and ground mark or window's edge:
    # marked = marked + (1 + marked cells / 10) ^ -crowding x (nearer (g - f) / (g + f)
    # + hull exp(-m^2 / hull_width) - shun exp(-g / s) - far log(1 + (f / 0.5 t)^2)),
    # where m is Mahalanobis' distance from the figure marks, whose covariance is raised by
    # least_spread ^ 2; s is their spread, and t their mean g.
    marked: float = 0.3
    crowding: float = 0.445
    nearer: float = 0.825
    hull: float = 0.916
    hull_width: float = 0.524
    least_spread: float = 0.0748
    shun: float = 0.718
    far: float = 0.289
    edge_margin: float = 0.121  # The edge counts as this much further off.
    # Corrected = +-found, for the figure that was found, +- mend exp(-(d / r)^2) at a
    # distance d from a mark that lies r on its wrong side. Evidence = trust x corrected
    # + (1 - trust) x marked, with trust = exp(-(sum r / (trust_depth x figure's side)
    # + marked cells / trust_marks + (the figure marks' least r / trust_reach)^2 + trust_area x
    # figure's area)). In a box the exponent has no last term, and is a third as large.
    found: float = 0.486
    mend: float = 2.57
    trust_depth: float = 1.02
    trust_marks: float = 32.7
    trust_reach: float = 0.119
    trust_area: float = 1.5
    # With marks of every class, add paths x (p' - p) / (p' + p), for the paths p to a class's marks
    # and p' to others'. Its gain to the figure is times 1 - exp(-(ground cells / 10)^2). Groups
    # also gain nearer x the same ratio for straight lines.
    paths: float = 0.388

    # With features, appearance gains feature_looks x log(mean exp((cosine - 1) / feature_scale)).
    # doubt rises and marked falls by feature_doubt, and depth is multiplied by feature_depth. A
    # path's step gains feature_path x rel(step in features) ^ 2.
    feature_looks: float = 0.804
    feature_scale: float = 0.176
    feature_doubt: float = 0.279
    feature_depth: float = 0.513
    feature_path: float = 2.8

    # Shape = shape x logit(silhouette expected from y = Qz) + shape_bonus.
    shape: float = 0.714
    shape_bonus: float = 0.472
    # Background is a preference of weight `background` where the difference passes
    # background_level x Otsu's threshold.
    background: float = 2.35
    background_level: float = 0.281
    # With prior="none", an object ends at object_height x its own height
    # over the ground, but no lower than object_floor x Otsu's threshold.
    object_height: float = 0.443
    object_floor: float = 0.596
    # A pixel near a border is drawn to the classes by border_colour x its shares of 1 / distance^2.
    border_colour: float = 0.106

    # Regions: edge = rel(rel(contrast) + region_blur (rel(blurred step) + rel(step in chroma))
    # + region_feature_step rel(step in features)). Eigenvectors are those of exp(-region_cut x
    # edge). Two regions merge at the level (edge + region_spectral rel(step in the eigenvectors)
    # + region_colour chi^2 + region_texture chi^2 + region_features x distance + region_clarity x
    # clarity) x size ^ region_size / unit. Clarity is by how much the log ratio of the slopes
    # across and within passes 0.7. The unit is region_unit, or region_feature_unit with features.
    region_blur: float = 1.68
    region_clarity: float = 19.9
    region_cut: float = 2.27
    region_spectral: float = 1.45
    region_colour: float = 3.97
    region_texture: float = 2.08
    region_size: float = 0.172
    region_unit: float = 3.4
    region_feature_step: float = 4.38
    region_features: float = 6.33
    region_feature_unit: float = 5.53
    # A band in an edge's halo counts less under ringing x its contrast. See `fit_seams.py`.
    ringing: float = 0.5


FITTED = Fitted()
