"""Attack the files of any pipeline: estimate its settings, and find what marks its fakes."""
