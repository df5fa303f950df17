"""What only a real robot needs: its cameras, and the check before a first run."""
