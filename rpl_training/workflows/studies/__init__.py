"""The paper's studies: camera rigs by task, and ablations."""
