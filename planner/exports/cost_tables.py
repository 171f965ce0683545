"""Four sheets of costs, joined by formulas: change a price or a rate, and the rest follows.

Each formula mirrors one of planner.planning.costs.accounts, which gives its stored value.
"""

from xlsxwriter.utility import xl_col_to_name

from inventory.sitefile.schema import COST_RATES
from planner.exports.table import AMOUNT, COUNT, MONEY, PLAIN, Column, Formula, Row, Table, numbers, text, tidy
from planner.planning.costs.accounts import Accounts, Flow
from planner.planning.planned_site import Layout

TOTALS, CAPITAL, CASH, RATES = "Costs", "Capital costs", "Cash flow", "Cost rates"
RATE = {field.name: f"'{RATES}'!$B${line}" for line, field in enumerate(COST_RATES, 2)}
GOODPUT = f"'{RATES}'!$B${len(COST_RATES) + 2}"
FIRST_QUANTITY = 6  # the index of that column in the capital costs


def _formula(text: str, value: float | None) -> Formula:
    return Formula(f"={text}", None if value is None else tidy(value))


def _known(cells: str, text: str) -> str:
    """Blank if none of the cells holds a number."""
    return f'IF(COUNT({cells})=0,"",{text})'


def _of_known(cells: str, text: str) -> str:
    """Blank if the cells come to nothing, and some are blank."""
    return f'IF(AND(SUM({cells})=0,COUNT({cells})<COUNTA({cells})),"",{text})'


def rates(layout: Layout) -> Table:
    accounts = layout.accounts
    if not accounts.lines:
        return Table([], [])
    rows: list[Row] = [
        (field.label + f" ({accounts.currency})" * field.money, *accounts.rates[field.name], field.help)
        for field in COST_RATES
    ]
    goodput = accounts.bill.goodput
    rows.append(("Goodput", goodput, "planned" if goodput else "unknown", "The share of time that trains."))
    return Table([*text("Rate"), Column("Value", PLAIN, is_input=True), *text("From", "Meaning")], rows, sortable=False)


def capital(layout: Layout) -> Table:
    accounts = layout.accounts
    currency, stages = accounts.currency, accounts.bill.stages
    columns = [
        *text("Category", "Item"),
        Column(f"Price each ({currency})", MONEY, is_input=True),
        *text("From"),
        Column("Quantity", COUNT),
        Column(f"Cost ({currency})", MONEY),
        *numbers(COUNT, *(f"Bought in {stage.name}" if stage.name else "Bought at the start" for stage in stages)),
    ]
    first, last = xl_col_to_name(FIRST_QUANTITY), xl_col_to_name(len(columns) - 1)
    rows = [
        (
            line.category,
            line.title,
            *line.price,
            _formula(f"SUM({first}{at}:{last}{at})", line.quantity),
            _formula(_known(f"C{at}", f"C{at}*E{at}"), line.cost),
            *line.quantities,
        )
        for at, line in enumerate(accounts.lines, 2)
    ]
    return Table(columns, rows, sortable=False)


def _capital(accounts: Accounts, column: str) -> str:
    return f"'{CAPITAL}'!${column}$2:${column}${len(accounts.lines) + 1}"


def cash_flow(layout: Layout) -> Table:
    accounts = layout.accounts
    money = (
        f"{name} ({accounts.currency})" for name in ("Capital", "Energy", "Maintenance", "In all", "Present value")
    )
    columns = [
        *text("Period", "Start"),
        *numbers(COUNT, "Days from the first start", "Days", "New GPUs", "New servers"),
        *numbers(AMOUNT, "Peak (kW)", "Energy (MWh)", "CO2 (t)"),
        *numbers(MONEY, *money),
    ]
    rows = [_flow(accounts, flow, at) for at, flow in enumerate(accounts.flows, 2)]
    return Table(columns, rows if accounts.lines else [], sortable=False)


def _flow(accounts: Accounts, flow: Flow, at: int) -> Row:
    stage, capex = flow.stage, "0"
    if flow.bought_in is not None:
        prices, bought = _capital(accounts, "C"), _capital(accounts, xl_col_to_name(FIRST_QUANTITY + flow.bought_in))
        none_known = f"AND(SUMPRODUCT({prices},{bought})=0,SUMPRODUCT(ISNUMBER({prices})*{bought})<SUM({bought}))"
        capex = f'IF({none_known},"",SUMPRODUCT({prices},{bought}))'
    growth, money = f"(1+{RATE['discount_rate']})", f"J{at}:L{at}"
    present = f"SUM(J{at})/{growth}^(C{at}/365)+SUM(K{at}:L{at})/{growth}^((C{at}+D{at}/2)/365)"

    def by_rate(name: str, amount: str, value: float | None) -> Formula:
        return _formula(_known(RATE[name], f"{amount}*{RATE[name]}"), value)

    return (
        *(stage.name, stage.start, flow.day, stage.days, stage.gpus, stage.servers, stage.peak_kw),
        _formula(f"G{at}*{RATE['utilisation']}*{RATE['pue']}*D{at}*24/1000", flow.mwh),
        by_rate("co2_kg_per_kwh", f"H{at}", flow.co2_tonnes),
        _formula(capex, flow.capex),
        by_rate("tariff_per_kwh", f"H{at}*1000", flow.energy),
        by_rate("maintenance_per_server", f"F{at}*D{at}/365", flow.maintenance),
        _formula(_of_known(money, f"SUM({money})"), flow.total),
        _formula(_of_known(money, present), flow.present_value),
    )


def totals(layout: Layout) -> Table:
    accounts = layout.accounts
    if not accounts.lines:
        return Table([], [])
    end, found, currency = len(accounts.flows) + 1, accounts.totals, accounts.currency

    def summed(cells: str, key: str) -> Formula:
        return _formula(_of_known(cells, f"SUM({cells})"), found[key])

    def flows(first: str, last: str = "") -> str:
        return f"'{CASH}'!{first}2:{last or first}{end}"

    gpus, span = f"'{CASH}'!E{end}", accounts.span
    a_year = f"(B2/{RATE['life_years']}+SUM('{CASH}'!K{end}:L{end})*365/'{CASH}'!D{end})"
    unpriced = sum(line.price.value is None for line in accounts.lines)
    unpriced += sum(accounts.rate(name) is None for name in ("tariff_per_kwh", "maintenance_per_server"))
    known = f"COUNT({_capital(accounts, 'C')},{RATE['tariff_per_kwh']},{RATE['maintenance_per_server']})"
    rows: list[Row] = [
        ("Capital", summed(_capital(accounts, "F"), "capex"), currency),
        (f"Running costs {span}", summed(flows("K", "L"), "running"), currency),
        (f"In all {span}", summed(flows("M"), "total"), currency),
        ("Present value", summed(flows("N"), "present_value"), currency),
        ("Capital for each GPU", _formula(_known("B2", f'IF({gpus}=0,"",B2/{gpus})'), found["per_gpu"]), currency),
        ("For each GPU-hour", _formula(_known("B6", f"{a_year}/{gpus}/8760"), found["per_gpu_hour"]), currency),
        (
            "For each useful GPU-hour",
            _formula(f'IF(COUNT(B7,{GOODPUT})<2,"",B7/{GOODPUT})', found["per_useful_hour"]),
            currency,
        ),
        (f"Energy {span}", summed(flows("H"), "mwh"), "MWh"),
        (f"CO2 {span}", summed(flows("I"), "co2_tonnes"), "t"),
        ("Prices that these totals lack", _formula(f"{len(accounts.lines) + 2}-{known}", unpriced), None),
    ]
    return Table([*text("Figure"), Column("Value", MONEY), *text("Unit")], rows, sortable=False)


def orders(layout: Layout) -> Table:
    accounts = layout.accounts
    columns = [
        *text("Order by", "Category", "Item"),
        Column("Quantity", COUNT),
        Column(f"Cost ({accounts.currency})", MONEY),
        *text("In service on", "Period"),
        Column("Lead time (weeks)", COUNT),
        *text("Lead time is"),
    ]
    rows = [
        (by, line.category, line.title, quantity, cost, stage.start, stage.name, *line.lead_weeks)
        for by, line, stage, quantity, cost in accounts.orders
        if by
    ]
    return Table(columns, rows)
