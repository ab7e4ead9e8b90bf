name: Task for the crew
description: Have a coding agent work on something. Only this repository's operators can start one.
body:
  # The choices come first: only the opening fields are read as choices.
  - type: dropdown
    id: start
    attributes:
      label: Start
      options:
        - /crew do the task below
        - /crew plan the task below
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
    id: task
    attributes:
      label: Task
      description: What should change, and why?
      placeholder: Add a JSON flag to the list command, so that scripts can read its output.
    validations:
      required: true
  - type: textarea
    id: done
    attributes:
      label: Done when
      description: How can the agent check its work?
      placeholder: The tests pass, and the README shows the flag.
