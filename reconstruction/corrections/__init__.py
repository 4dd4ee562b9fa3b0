"""What people correct in a frame. Each correction is a row, so undo is deleting it."""
