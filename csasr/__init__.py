"""Speech recognition for telephone calls that switch between Hindi and English."""
