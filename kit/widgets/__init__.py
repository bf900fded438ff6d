"""What a learner acts on in a notebook: be the scheduler, predict, ask for hints."""
