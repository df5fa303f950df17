from importlib.metadata import distribution


def test_the_train_extra_has_what_holosomas_own_loaders_need():
    """Holosoma is installed without its dependencies, and warns at every start of each loader that cannot load."""
    loaders = [entry for entry in distribution("holosoma").entry_points if entry.group.endswith("_loader")]
    assert loaders and all(entry.load() is not None for entry in loaders)
