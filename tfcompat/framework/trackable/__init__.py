"""What an object offers to a checkpoint: its values, and the named objects that it depends on."""
