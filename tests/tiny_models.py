"""Networks with random weights, saved to a folder."""

import json

import torch
import transformers

TINY = {
    "hidden_size": 16,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "intermediate_size": 16,
}
SEEING = TINY | {"image_size": 16, "patch_size": 4}
SETTINGS = {
    "yolos": SEEING | {"image_size": [16, 16], "num_detection_tokens": 10},
    "clip": {"vision_config": SEEING, "text_config": TINY},
    "siglip": {"vision_config": SEEING, "text_config": TINY},
    "swin": {"embed_dim": 8, "depths": [1, 1], "num_heads": [1, 1]},
    "convnext": {"hidden_sizes": [4] * 4, "depths": [1] * 4},
    "bert": TINY,
}


def saved(folder, family, mean=0.5):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(family, **SETTINGS.get(family, SEEING))
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    if mean is not None:
        stated = {"image_mean": [mean] * 3, "image_std": [0.25] * 3}
        (folder / "preprocessor_config.json").write_text(json.dumps(stated))
    return folder


def saved_sam(folder):
    torch.manual_seed(0)
    sizes = {"image_size": 128, "patch_size": 16}
    seeing = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "mlp_dim": 8}
    config = transformers.SamConfig(
        vision_config=sizes | seeing | {"output_channels": 32, "num_pos_feats": 16},
        prompt_encoder_config=sizes | {"hidden_size": 32},
        mask_decoder_config={"hidden_size": 32, "mlp_dim": 8, "iou_head_hidden_dim": 8},
    )
    transformers.SamModel(config).save_pretrained(folder)
    return folder
