"""Makes a root, an image or a disk of a build."""
