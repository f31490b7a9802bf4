"""contrib.session_bundle: the serving format that came before SavedModel."""
