"""The HTML report, drawn from the other steps' documents."""
