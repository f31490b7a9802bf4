"""Every name in the tables resolves, to one thing."""

import pytest

from tfcompat.namespaces import modules, table

PLACES = sorted(table.load())


@pytest.mark.parametrize("place", PLACES, ids=[f"{place.api}-{place.path or 'tf'}" for place in PLACES])
def test_every_exported_name_resolves(place):
    module = modules.namespace(*place)
    faults = []
    for name in modules.names(place):
        origins = modules.origins(place, name)
        if len(origins) > 1:
            faults.append(f"{name} is exported twice: {origins}")
            continue
        try:
            value = getattr(module, name)
        except (AttributeError, ImportError) as error:
            faults.append(f"{name}: {error}")
            continue
        if isinstance(value, modules.Namespace) and not modules.names(value._address):
            if value._address not in table.load():
                faults.append(f"{name} is an alias of {value._address}, which does not exist")
    assert not faults, "\n".join(faults)
