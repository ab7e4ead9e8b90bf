"""The groups, agents and roles of `config.yaml`, and the commands that change them."""
