"""The Qt front end. `app.main` is its entry point."""
