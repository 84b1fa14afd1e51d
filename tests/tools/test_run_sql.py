"""SQL reads only what `read_file` could, writes nothing, and ends within its limits."""

import asyncio
from decimal import Decimal

import pytest

from leanchat.core.approval import ApprovalDecision
from leanchat.core.messages import Message
from leanchat.core.parts import FilePart
from leanchat.tools.tables import query_call, table_worker
from leanchat.tools.tables.query_results import find_query_table
from leanchat.tools.tables.table_files import resolve_table
from leanchat.tools.tables.table_names import find_table_names, replace_reader_calls
from tests.support.polling import wait_until

SALES = "region;amount\nNorth;1.234,50\nSouth;0,10\nSouth;0,20\n"
ENDLESS_SQL = "select sum(hash(i)) from range(10000000000000) t(i)"


@pytest.fixture(autouse=True)
def create_sales_file(harness):
    harness.create_file("sales.csv", SALES)


def get_worker(harness):
    return harness.registry._built_in_tools["run_sql"]._worker._worker


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        (
            """from 'a.csv' x JOIN "b c.XLSX#Q 1" y, 'it''s.tsv'""",
            ["a.csv", "b c.XLSX#Q 1", "it's.tsv"],
        ),
        ("select * from /* 'x.csv' */ read_csv_auto( 'a.csv' ) -- from 'b.csv'", ["a.csv"]),
        ("select 'a.csv', extract(year from '2024-01-01') where f = 'b.csv'", []),
    ],
)
def test_table_names_are_found(sql, expected):
    assert find_table_names(replace_reader_calls(sql)) == expected


async def test_queries_return_exact_figures_and_follow_the_file(harness):
    sql = "select region, sum(amount) total from 'sales.csv' group by 1 order by 1;"
    text = await harness.call_expecting_success("run_sql", sql=sql)
    assert text.startswith("region,total\nNorth,1234.50\nSouth,0.30\n[Result q")
    assert text.endswith("2 rows.]\n[sales.csv, column 'amount': It has decimal commas.]")
    table = find_query_table(harness.history, text.split("[Result ")[1].split(":")[0])
    assert table.rows == [["North", Decimal("1234.50")], ["South", Decimal("0.30")]]

    neutral_options = {"date_order": "auto", "decimal_mark": "auto", "header_row": 0, "raw": False}
    assert await harness.call_expecting_success("run_sql", sql=sql, **neutral_options) == text
    pivot = "-- Wide.\npivot 'sales.csv' on region using sum(amount)"
    assert "1234.50,0.30" in await harness.call_expecting_success("run_sql", sql=pivot)
    text = await harness.call_expecting_success("run_sql", sql="describe 'sales.csv'")
    assert 'amount,"DECIMAL(18,2)"' in text
    assert "x,x_2\n1,2" in await harness.call_expecting_success("run_sql", sql="select 1 x, 2 x")
    harness.create_file("sales.csv", SALES + "West;5\n")
    assert "West,5.00" in await harness.call_expecting_success("run_sql", sql=sql)

    attachment = FilePart("Goals.csv", "text/plain", "region,goal\nWest,7\n")
    harness.history.append(Message("user", (attachment,)))
    sql = (
        "select goal - amount gap, null a, now() b from 'goals.csv' join 'sales.csv' using (region)"
    )
    code = f'print(run_sql(sql="{sql}")[0]["gap"] * 2)'
    text = await harness.call_expecting_success("run_python", code=code)
    assert text == "4.00\n[sales.csv, column 'amount': It has decimal commas.]"
    assert harness.prompts == []


async def test_sql_reaches_no_other_file_and_changes_nothing(harness, tmp_path):
    outside = tmp_path / "outside.csv"
    outside.write_text("word\nclassified\n")
    (harness.granted_directory / "link.csv").symlink_to(outside)
    output_path = harness.granted_directory / "out.csv"
    for sql, expected in [
        (f"from '{outside}'", "outside the granted folders"),
        ("from 'link.csv'", "outside the granted folders"),
        (f"from read_text('{tmp_path}/' || 'outside.csv')", "only the files that it names"),
        (f"from glob('{tmp_path}/*')", "only the files that it names"),
        (f"copy (from 'sales.csv') to '{output_path}'", "exactly one SELECT"),
        ("delete from 'sales.csv'", "exactly one SELECT"),
        ("from 'sales.csv'; drop table 'sales.csv'", "exactly one SELECT"),
        ("set enable_external_access = true", "exactly one SELECT"),
        (f"from enable_logging(storage = 'file', storage_path = '{output_path}')", "locked"),
        ("load json", "exactly one SELECT"),
        ("select st_area(null)", "st_area"),
        ("from 'sale.csv'", "nearest paths are: "),
        ("from sales", "as in from 'sales.csv'"),
        ("select price from 'sales.csv'", '"amount" DECIMAL(18,2)'),
        # The table of an earlier query is not visible without naming its file.
        ("from query_table('sales' || '.csv')", "only the files that it names"),
    ]:
        error = await harness.call_expecting_error("run_sql", sql=sql)
        assert expected in error
        assert "classified" not in error
    text = await harness.call_expecting_success("run_sql", sql="select count(*) from 'sales.csv'")
    assert "\n3\n" in text
    assert sorted(path.name for path in harness.granted_directory.iterdir()) == [
        "link.csv",
        "sales.csv",
    ]


async def test_secret_needs_approval_for_each_query(harness):
    harness.create_file(".hidden.csv", "word\nclassified\n")
    harness.create_file("logins.csv", "name,username,password\nshop,ann,classified\n")
    for name in (".hidden.csv", "logins.csv"):
        harness.decision = ApprovalDecision("once")
        assert "classified" in await harness.call_expecting_success("run_sql", sql=f"from '{name}'")
        harness.decision = ApprovalDecision("deny")
        assert (await harness.call_tool("run_sql", sql=f"from '{name}'")).outcome == "denied"
    assert len(harness.prompts) == 4


async def test_large_result_is_cut_and_counted(harness):
    sql = "select i, repeat('x', 20) from range(1000000) t(i)"
    result = await harness.call_tool("run_sql", sql=sql)
    assert "1,000,000 rows. Only the first" in result.text
    assert result.tokens < 3500
    table = find_query_table(harness.history, result.details["query"])
    assert (len(table.rows), table.rows[-1][0], table.is_complete) == (10_000, 9999, False)
    error = await harness.call_expecting_error("run_python", code=f'run_sql(sql="{sql}")')
    assert "more than 100,000 rows" in error
    text = await harness.call_expecting_success("run_sql", sql="select repeat('x', 10000000) a")
    assert "cut at 2,000 characters" in text


async def test_timeout_and_stop_end_an_endless_query(harness, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(table_worker, "QUERY_TIMEOUT_S", 0.1)
        error = await harness.call_expecting_error("run_sql", sql=ENDLESS_SQL)
    assert "than the 0.1 s allowed" in error
    worker = get_worker(harness)
    assert not worker.is_running
    task = asyncio.create_task(harness.call_tool("run_sql", sql=ENDLESS_SQL))
    await wait_until(lambda: worker.is_running)
    task.cancel()
    await wait_until(lambda: not worker.is_running)
    monkeypatch.setattr(table_worker, "IDLE_TIMEOUT_S", 0.5)
    assert "\n2\n" in await harness.call_expecting_success("run_sql", sql="select 1 + 1")
    await wait_until(lambda: not worker.is_running)


async def test_read_file_summarizes_a_large_table_only_if_it_can_be_queried(harness):
    header = ",".join(f"measurement_{index}" for index in range(300))
    harness.create_file("wide.csv", header + f"\n{','.join(['1.5'] * 300)}" * 50)
    result = await harness.call_tool("read_file", path="wide.csv")
    assert "'wide.csv' has 50 rows. Columns: \"measurement_0\" DECIMAL(18,1)" in result.text
    assert result.tokens < 1600
    assert await harness.call_expecting_success("read_file", path="sales.csv") == SALES
    text = await harness.call_expecting_success("read_file", path="wide.csv", raw=True)
    assert text.startswith(header)
    harness.options["run_sql"] = False
    assert await harness.call_expecting_success("read_file", path="wide.csv") == text


async def test_a_directory_swapped_for_a_link_after_the_check_is_not_read(
    harness, tmp_path, monkeypatch
):
    directory = harness.create_file("data/a.csv", "a,b\n1,2\n").parent
    (tmp_path / "a.csv").write_text("a,b\noutside,2\n")

    def resolve_and_swap(*arguments):
        table = resolve_table(*arguments)
        directory.rename(directory.with_name("moved"))
        directory.symlink_to(tmp_path)
        return table

    monkeypatch.setattr(query_call, "resolve_table", resolve_and_swap)
    error = await harness.call_expecting_error("run_sql", sql="from 'data/a.csv'")
    assert "its path has changed" in error
