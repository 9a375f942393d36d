"""A pretrained segmenter's proposals, prompted, judged and mended by the hints."""
