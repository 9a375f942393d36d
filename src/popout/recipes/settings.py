"""The constants of the recipes on cells. docs/methods.md says how they were chosen."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Settings:
    # How cells look. Colours are in units of the image's own spread.
    whitening: float  # 0 keeps Lab's proportions; 1 gives each principal axis the same spread.
    texture: float
    colour_scale: float
    reach: float  # A sample counts most within this distance,
    far_share: float  # and this much at any distance.
    unseen: float  # The likelihood of a colour that no sample has.
    colour_odds: float  # Log odds saturate at about this.
    # How borders bind: exp(-(weighted steps in mean colour, across the border, in features)).
    colour_step: float
    border_step: float
    floor: float
    # A path's length grows with steps in colour to this power, and with distance.
    path_power: float
    path_distance: float
    # Each round weakens borders by (softness + |step in the solution|) ^ -sharpening.
    softness: float
    sharpening: float
    # The preference: its strength, and its terms beside appearance.
    strength: float
    path_weight: float
    figure_bonus: float
    frame_weight: float
    # Refitting: each cell is a sample of weight area ^ a |solution| ^ b, against the first samples.
    area_power: float
    sureness_power: float
    figure_refit: float
    ground_refit: float
    rounds: int = 5
    # Without figure marks: the prior from the centre, and from paths to the ground.
    centre_weight: float = 0.0
    centre_width: float = 1.0
    path_gain: float = 1.0
    path_sample_power: float = 1.0
    least_share: float = 0.0  # Of the main part, for another to be kept.
    # With features.
    colour_share: float = 1.0
    feature_share: float = 0.0
    feature_scale: float = 0.1
    feature_odds: float = 2.0
    feature_step: float = 0.0
    feature_path: float = 0.0


MARKED = Settings(
    whitening=0.49,
    texture=0.14,
    colour_scale=0.11,
    reach=0.2,
    far_share=0.1,
    unseen=2.4e-05,
    colour_odds=0.88,
    colour_step=1.0,
    border_step=1.6,
    floor=0.01,
    path_power=1.7,
    path_distance=0.24,
    softness=0.058,
    sharpening=1.2,
    strength=7.7,
    path_weight=0.6,
    figure_bonus=0.15,
    frame_weight=0.083,
    area_power=0.59,
    sureness_power=1.1,
    figure_refit=1.6,
    ground_refit=1.6,
)
MARKED_WITH_FEATURES = Settings(
    whitening=0.45,
    texture=0.17,
    colour_scale=0.11,
    reach=0.2,
    far_share=0.081,
    unseen=2.5e-05,
    colour_odds=1.1,
    colour_step=1.0,
    border_step=1.8,
    floor=0.008,
    path_power=1.8,
    path_distance=0.27,
    softness=0.091,
    sharpening=1.8,
    strength=8.0,
    path_weight=0.53,
    figure_bonus=0.02,
    frame_weight=0.097,
    area_power=0.72,
    sureness_power=1.4,
    figure_refit=1.6,
    ground_refit=1.6,
    colour_share=0.61,
    feature_share=0.54,
    feature_scale=0.094,
    feature_odds=2.3,
    feature_step=0.31,
    feature_path=1.9,
)
BOXED = Settings(
    whitening=0.65,
    texture=1.2,
    colour_scale=0.22,
    reach=0.65,
    far_share=0.22,
    unseen=5.9e-05,
    colour_odds=0.81,
    colour_step=1.5,
    border_step=0.14,
    floor=0.0032,
    path_power=0.9,
    path_distance=0.072,
    softness=0.37,
    sharpening=2.1,
    strength=7.8,
    path_weight=0.84,
    figure_bonus=-0.13,
    frame_weight=0.039,
    area_power=0.58,
    sureness_power=1.4,
    figure_refit=12.0,
    ground_refit=0.49,
    centre_weight=0.1,
    centre_width=0.59,
    path_gain=0.51,
    path_sample_power=2.3,
    least_share=0.44,
    rounds=6,
)
SALIENT = Settings(
    whitening=0.64,
    texture=1.1,
    colour_scale=0.33,
    reach=0.81,
    far_share=0.65,
    unseen=3.6e-05,
    colour_odds=1.4,
    colour_step=0.94,
    border_step=0.23,
    floor=0.0025,
    path_power=1.8,
    path_distance=0.21,
    softness=0.33,
    sharpening=2.2,
    strength=8.8,
    path_weight=1.1,
    figure_bonus=-0.14,
    frame_weight=0.66,
    area_power=0.83,
    sureness_power=0.75,
    figure_refit=0.8,
    ground_refit=2.9,
    centre_weight=0.44,
    centre_width=0.46,
    path_gain=0.46,
    path_sample_power=3.2,
    least_share=0.63,
)
SALIENT_WITH_FEATURES = Settings(
    whitening=0.61,
    texture=0.25,
    colour_scale=0.29,
    reach=0.28,
    far_share=1.0,
    unseen=4.6e-05,
    colour_odds=1.8,
    colour_step=2.2,
    border_step=0.081,
    floor=0.00065,
    path_power=1.8,
    path_distance=0.83,
    softness=0.01,
    sharpening=0.42,
    strength=2.9,
    path_weight=0.89,
    figure_bonus=-0.27,
    frame_weight=0.29,
    area_power=0.35,
    sureness_power=0.4,
    figure_refit=2.2,
    ground_refit=6.7,
    centre_weight=0.3,
    centre_width=1.2,
    path_gain=0.28,
    path_sample_power=9.5,
    least_share=0.48,
    colour_share=0.3,
    feature_share=2.6,
    feature_scale=0.4,
    feature_odds=0.5,
    feature_step=0.28,
    feature_path=3.6,
)
BOXED_WITH_FEATURES = replace(
    BOXED, colour_share=0.4, feature_share=0.7, feature_step=0.5, feature_path=2.0
)
SHAPED = replace(
    BOXED,
    figure_bonus=0.1,
    texture=0.4,
    strength=14.0,
    figure_refit=1.0,
    ground_refit=1.0,
    rounds=4,
    sharpening=1.0,
)
SHAPED_WITH_FEATURES = replace(SHAPED, colour_share=0.4, feature_share=0.7, feature_step=0.5)
