"""What the crew has learnt: accounts of earlier work, and who may read them."""
