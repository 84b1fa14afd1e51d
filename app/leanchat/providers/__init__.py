"""Model providers: the HTTP client, the wire formats, the endpoints and the model catalog."""
