name: Bug for the crew to fix
description: Have a coding agent find the cause of a bug and fix it. Only this repository's operators can start one.
body:
  # The choices come first: only the opening fields are read as choices.
  - type: dropdown
    id: start
    attributes:
      label: Start
      options:
        - /crew reproduce the bug below, fix its cause and add a test
        - Later, when I give a command
      default: 0
    validations:
      required: true
  - type: input
    id: repository
    attributes:
      label: Repository
      description: In the control repository, the one to work on, as `owner/name`. Leave it empty for this one.
  - type: input
    id: role
    attributes:
      label: Role
      description: The role of the agent, from `config.yaml`. Leave it empty for the default.
  - type: input
    id: target
    attributes:
      label: Target
      description: The CLI and model that it runs on. Leave it empty for the role's, or else the default.
  - type: textarea
    id: happens
    attributes:
      label: What happens
      description: What goes wrong, and what should happen instead?
      placeholder: The list command crashes on an empty folder. It should print nothing.
    validations:
      required: true
  - type: textarea
    id: steps
    attributes:
      label: How to reproduce it
      description: The shortest way that you know.
      placeholder: Run the list command in a new folder.
  - type: textarea
    id: output
    attributes:
      label: Output
      description: An error or a log, if there is one.
      placeholder: Paste it here.
      render: text
