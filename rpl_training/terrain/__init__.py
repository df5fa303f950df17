"""Training terrain: tiles of oriented boxes, and height queries on them."""
