"""Tasks that an agent hands to children, each with an agent and a workspace of its own."""
