"""Pictures, volumes and scans in each format."""
