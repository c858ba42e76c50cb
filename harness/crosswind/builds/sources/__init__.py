"""What a build is: one module for each kind of source."""
