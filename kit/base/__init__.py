"""What every part needs: errors, stored files, the platform, and where the course is."""
