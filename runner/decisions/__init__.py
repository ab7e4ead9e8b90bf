"""What only a person can settle: permissions, questions and plans."""
