"""`/crew race`: several attempts at one request, compared, and one made the pull request."""
