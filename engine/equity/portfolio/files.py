"""An account from a file: Flex XML, an Activity Statement, or a plain table of holdings."""

import re
from pathlib import Path

from engine.equity.data.markets import major_unit, market_of
from engine.equity.portfolio.account import Account, Cash, Holding, merged, yahoo_ticker
from engine.equity.portfolio.activity import is_activity_statement, read_activity
from engine.equity.portfolio.flex import parse_xml, read_flex
from engine.evidence.readers.decoding import file_bytes
from engine.evidence.tables import SHEET_SUFFIXES, Table, read_sheets, read_table
from engine.runtime.errors import InputError

_COLUMNS = {
    "ticker": "ticker symbol yahoo_ticker code stock",
    "quantity": "quantity shares position qty units holding",
    "price": "price mark_price last_price current_price close_price market_price last",
    "value": "value market_value position_value current_value amount",
    "cost": "cost cost_basis cost_basis_money total_cost book_cost",
    "unit_cost": "avg_cost average_cost cost_price average_price cost_per_share purchase_price",
    "currency": "currency currency_primary ccy",
    "exchange": "exchange listing_exchange",
    "rate": "fx_rate fxrate_to_base fx_rate_to_base rate_to_base",
    "name": "name description company",
    "kind": "asset_class asset_category",
    "level": "level_of_detail",
}
_NUMBERS = ("quantity", "price", "value", "cost", "unit_cost", "rate")


def read_account(path: Path, account: str | None = None) -> Account:
    if path.is_dir():
        raise InputError(f"{path.name} is a folder. Name the statement in it to review.")
    if path.suffix.lower() == ".xml":
        return read_flex(parse_xml(file_bytes(path), path.name), path.name, account)
    for sheet in read_sheets(path) if path.suffix.lower() in SHEET_SUFFIXES else ():
        if is_activity_statement(sheet):
            return read_activity(sheet, path.name)
    return _read_plain(read_table(path))


def _read_plain(table: Table) -> Account:
    if table.column("buy_sell", "trade_price", "trade_date"):
        raise InputError(
            f"{table.name} lists trades, which need not add up to what you hold. "
            "Export your open positions instead."
        )
    columns = {name: table.column(*others.split()) or "" for name, others in _COLUMNS.items()}
    if not (columns["ticker"] and columns["quantity"]):
        raise InputError(f"{table.name} needs the columns Ticker and Quantity.")
    numbers = {name: table.numbers(columns[name]) for name in _NUMBERS}
    account, holdings = Account(source=table.name), []
    for index, row in enumerate(table.rows):
        said = {name: str(row.get(column, "")) for name, column in columns.items()}
        quantity, price, value, cost, unit_cost, rate = (numbers[name][index] for name in _NUMBERS)
        symbol = said["ticker"].upper()
        if not symbol and quantity and price:
            raise InputError(f"{table.where(index)}: this holding has no ticker. Fill it in.")
        is_remark = len(row) == 1 and " " in symbol
        if (
            not symbol
            or is_remark
            or re.match(r"(GRAND |SUB)?TOTALS?$", symbol)
            or said["level"] == "LOT"
        ):
            continue
        if re.fullmatch(r"\W?CASH\W*([A-Z]{3})?\W?", symbol):
            currency = said["currency"].upper() or re.sub(r"CASH|\W", "", symbol)
            account.cash.append(Cash(currency=currency, amount=value or quantity or price or 0))
        elif quantity is None:
            raise InputError(f"{table.where(index)}: {symbol[:30]} has no quantity.")
        else:
            ticker, is_certain, written = _listing(
                symbol, said, price or unit_cost, table.where(index)
            )
            currency, per_major = major_unit(written)
            if per_major > 1 and price is not None:
                value = None  # some give it in pence and some in pounds
            holdings.append(
                Holding(
                    ticker=ticker,
                    is_certain=is_certain,
                    name=said["name"],
                    is_stock=said["kind"].upper() in ("", "STK", "STOCK", "STOCKS", "EQUITY"),
                    currency=currency,
                    quantity=quantity,
                    price=price and price / per_major,
                    value=value,
                    cost=cost if unit_cost is None else unit_cost * quantity / per_major,
                )
            )
        if rate:
            account.rates[currency] = rate
    account.holdings = merged(holdings)
    account.base = next((name for name, rate in account.rates.items() if rate == 1), "")
    return account


def _listing(
    symbol: str, said: dict[str, str], price: float | None, where: str
) -> tuple[str, bool, str]:
    """The ticker, whether it is certain, and the unit of its price."""
    written, market = said["currency"], market_of(symbol)
    is_certain = bool(market and market.suffix)
    if not is_certain and (said["exchange"] or written):
        symbol, is_certain = yahoo_ticker(symbol, said["exchange"], major_unit(written)[0])
        market = market_of(symbol) if " " not in symbol else None
    if written and not re.fullmatch("[A-Z]{3}", major_unit(written)[0]):
        raise InputError(f"{where}: {written!r:.40} is not a currency code, like EUR.")
    if written:
        return symbol, is_certain, written
    if market is None:
        raise InputError(f"{where}: add a Currency column that gives the unit of {symbol[:30]}.")
    if price and market.quoted_in != market.currency:
        raise InputError(
            f"{where}: {symbol[:30]} could be priced in {market.quoted_in} or {market.currency}. "
            "Say which in a Currency column."
        )
    return symbol, is_certain, market.currency
