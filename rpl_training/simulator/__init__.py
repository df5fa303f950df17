"""MuJoCo Warp dynamics with contacts against the terrain's boxes."""
