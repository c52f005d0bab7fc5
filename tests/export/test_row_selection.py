"""`export --to sql --nodes`."""

import json

import numpy as np
import pandas as pd
import pytest
from export import consumers
from model.generated import MODEL_CONFIGS, make_boundary_rows, make_random_model
from model.reference import Reference

import clearwood


def remove_fractional_routing(member):
    """Routes each row that a split would divide to the branch with the largest fraction."""
    for node in member.get("nodes", []):
        if split := node.get("split"):
            weights = [child["weight"] for child in member["nodes"][node["first_child"] :][: split["arity"]]]
            split.setdefault("fallback", weights.index(max(weights)))
            split.pop("band", None)


@pytest.mark.parametrize("consumer", ["sqlite", "duckdb", "postgresql"], indirect=True)
@pytest.mark.parametrize(
    "config", ["tree", "surrogates", "soft fractions", "voting rules", "one leaf", "boosted trees"]
)
def test_query_selects_the_rows_of_the_given_leaves(command, tmp_path, monkeypatch, consumer, config):
    model = make_random_model(7, **{"depth": 3} | MODEL_CONFIGS[config])
    (tmp_path / "model.json").write_text(json.dumps(model))
    member, *other_members = model["members"]
    if other_members:
        assert "ensemble" in command("export", "model.json", "--to", "sql", "--nodes", 1, status=2).stderr
        return
    rows = make_boundary_rows(model, 100)
    remove_fractional_routing(member)
    leaves = [Reference(model).predict_member(member, row)[2] for row in rows]
    nodes = sorted(set(leaves))[::2]
    command("export", "model.json", "--to", "sql", "--nodes", ",".join(map(str, nodes)), "-o", "query.sql")
    monkeypatch.setattr(consumers, "fetch_results", lambda cursor: cursor.fetchall())
    results = consumer[2](tmp_path / "query.sql", model, rows)
    assert sorted(result[0] for result in results) == [index for index, leaf in enumerate(leaves) if leaf in nodes]
    assert len(results[0]) == 1 + len(model["inputs"])


def test_inner_nodes_and_scoring_columns():
    table = pd.DataFrame({"id": range(8), "x": np.arange(8.0)})
    model = clearwood.CARTClassifier().fit(table[["x"]], list("aaaabbcc"))
    with consumers.duckdb.connect() as database:
        database.register("data", table)

        def select_rows(**options):
            return sorted(database.execute(model.export("sql", **options)).fetchall())

        assert len(select_rows(nodes=[0])) == 8
        assert select_rows(nodes=[2], keep=["id"]) == [(4, "b"), (5, "b"), (6, "c"), (7, "c")]
    with pytest.raises(ValueError, match="nodes contains 5, expected a node number from 0 to 4"):
        model.export("sql", nodes=[5])
