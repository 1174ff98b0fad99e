"""What people call the columns of a long table of routes, likeliest first."""

FROM = ("from", "source", "origin", "supplier", "producer", "plant", "agent", "row")
TO = ("to", "destination", "target", "sink", "consumer", "customer", "task", "column")
COST = ("cost", "unit cost", "cost per unit", "price", "tariff", "distance")
GAINS = (
    *("profit", "gain", "margin", "revenue", "income", "earnings", "benefit", "saving"),
    *("reward", "payoff", "utility", "score"),
)
SUPPLY = ("supply", "supplies", "capacity", "available", "availability", "stock", "production")
DEMAND = ("demand", "demands", "need", "needs", "needed", "required", "requirement", "requirements")
AMOUNT = ("amount", "flow", "quantity", "qty", "shipped", "volume", "units")

# A limit is headed by one of these, alone or with words for a route and for what it carries.
UPPER_LIMIT = ("capacity", "max", "maximum", "limit", "cap", "upper", "ub", "rating")
LOWER_LIMIT = ("minimum", "min", "lower", "lb")
OF_LIMITS = (
    *AMOUNT,
    *("route", "line", "link", "lane", "arc", "edge", "cable", "feeder", "per", "bound", "limit"),
    *("load", "shipment", "transfer", "delivery", "power", "energy", "capacity"),
)

DECISION = ("decision", "plan")
TIMES = (
    *("period", "step", "round", "timestamp", "datetime", "date"),
    *("day", "week", "time", "hour", "month", "year"),
)
