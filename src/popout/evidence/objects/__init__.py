"""The kind of object that an image holds, and how far each pixel stands out as one."""
