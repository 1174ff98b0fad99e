"""What columns are called, in the main European languages.

Each pattern is searched in a heading's words: lower case, without accents, and split at
punctuation, digits and camelCase. < and > mark the start and the end of a word. A stem without
them matches anywhere, as German and Dutch join their words, so only long and telling ones go bare.
"""

import re


def _any_of(*lines: str) -> re.Pattern[str]:
    stems = " ".join(lines).split()
    return re.compile("|".join(stems).replace("<", r"\b").replace(">", r"\b").replace("_", " "))


# Time
TIME = _any_of(
    "time date <day> <ts> <dt> <at$ ^index$ epoch period yyyymmdd zeit datum <tag> tijd <dag>",
    "<unix heure horodat",
    "<jour> fecha hora <dia> <data> <ora> giorno czas <tid> <dato> aika paiva",
)
YEAR = _any_of("^(year|yyyy|yr|jahr|jaar|annee|ano|anno|rok)$")
MONTH = _any_of("^(month|mo|monat|maand|mois|mes|mese|miesiac)$")
DAY = _any_of("^(day|dy|tag|dag|jour|dia|giorno|dzien)$")
DAY_OF_YEAR = _any_of("^(doy|day_of_year|jday|julian_day)$")
HOUR = _any_of("^(hour|hr|hh|he|stunde|uur|heure|hora|ora|godzina)(_ending|_of_day)?(_[a-z]{3})?$")
TIME_OF_DAY = _any_of("^(time|hh_?mm|hr_?mn|hour_minute|zeit|uhrzeit|tijd)(_[a-z]{3})?$")
MINUTE = _any_of("^(minute|min|minuut|minuto|minuta)$")
PERIOD = _any_of(
    "^(settlement_|trading_|delivery_)?(period[eo]?|interval[lo]?|viertelstunde|kwartier)$"
)
START = _any_of("<start <begin <from> <von> <van> <debut <inici <inizio")
CHANGED = _any_of("<changed> <geandert>")
END = _any_of("<end> ending <until> <to> <bis> <ende> endzeit eind <tot> <fin> <fine> hasta <fim>")
ZONE = _any_of(
    "time_?zone <tz> ^(utc_)?offset$ zeitzone tijdzone fuseau zona_horaria fuso strefa_czas"
)
ALL_TIMES = _any_of("<(times|time_?stamps|dates|zeiten|tijden)_(are_|sind_)?((given|shown)_)?in>")
UTC = _any_of("<zulu> <z$ <tu$ universal weltzeit")
STANDARD_TIME = _any_of(
    "(^|local_|time_|stamp_|<in_)standard_time <lst> winter_?(time|zeit|tijd) normalzeit",
    "heure_d_hiver <(no|without)_dst",
)

# Production
SOURCE = _any_of(
    "<pv <fv> solar(?!_?edge|man|log|watt) solaire photovolt fotovolt fotowolt zonne solcell 光伏",
    "太陽光 태양광",
)
PRODUCTION = _any_of(
    "produ[cktzs] prodott <prod> generat generac generaz gerac gerad yield erzeug ertrag ertraeg",
    "opbreng opwek opgewek rendiment uzysk vyrob tuotanto <ac> <pac> <eac>",
    "выработ генерац 発電 发电 發電 발전",
)
POWER = _any_of(
    "power(?!wall) leistung vermogen puissance <poten(cia|za)> <moc> effekt vykon <pac> <ppv>",
    "мощност 功率 出力",
)
ENERGY = _any_of(
    "energ yield ertrag opbreng rendiment uzysk <eac> <e_(day|today|total) day_sum",
    "энерг 电量 電力量",
)
OUTPUT = _any_of("output ^electricity$")
NOT_PRODUCTION = _any_of(
    "consum consom conso> verbrauch verbruik zu.yci forbruk <load <use[d]?> <usage demand <home>",
    "<house <haus> <last> <carga> carico <self eigen <auto direct direkt surplus excess uberschuss",
    "avail potenti potenzial potencial possible moglich verfugbar beschikba disponib",
    "<set_?p(oin)?t",
    "<lost> verloren <perte <perd[iu] <strat[ay]> missed unused derat <reference> scheduled",
    "<planned> guarant <aux standby powerwall negativ tuketim potrosn pobor <mains>",
    "grid <netz <net> <reseau> <red> <rede> <rete> siec <feed einspeis eingespeis terugl inject",
    "inyec immess export import purchas bought sold bezug bezogen achet compra preleva afname",
    "batter bateri <bat> akku <accu> charg(?!er) ladung laden storage speicher <soc>",
    "backup <eps> <ev> heat heiz boiler wallbox pump generator diesel <wind> wind(en|kr)",
    "virtual calculated computed berechn <ideal optimal baseline unconstrained hypothet",
    "<p_(50|75|90|95|99)> capabil ausfall abregel clipp <std <st_?dev deviation <p_u>",
    "yesterday previous <prior> gestern vortag vorjahr gisteren <veille> <ayer> <ieri>",
    "forecast predict expect estimat theor teoric target budget anticip progno previs verwacht",
    "<soll simul model clear peak <max minim ^min> <min$ spitze <rated nominal capacit installed",
    "limit curtail loss verlust reactiv blind apparent schein factor faktor ratio> <rate> specific",
    "spezifisch efficien revenue income earning saving <cost price <co_2 status <state_of",
    "irrad radia strahl <stral straling rayonn temperat <temp> <volt(age)?> spannung tension",
    "current_[a-z0-9]$ frequen",
    "zenith azimuth elevation angle (sun|load|operating|work)_hours",
    "^solarenergy$ <gas> water <lux> <rad> kulutus spotreb fogyaszt forbrug",
    "потреб споживан 消費 消费 用电 用電 買電 売電 负载 购电 电网 소비 καταναλ",
)
PART = _any_of(
    "<dc <pdc <ppv> <epv> mppt tracker string phase <phs <l_[123]> <(pv|ac|pac)_[0-9]+>",
    "<input> <pac_[rst]> month year annual monat jahr maand jaar <mois> mensu",
)
TOTAL = _any_of(
    "<tot(al|aal|ale)?> gesamt <sum> summe <all> <whole> overall <system> <plant> anlage <site>",
    "<park> <farm> <meter> combined",
)
DEVICE_READING = _any_of(
    "<volt <current> <amp(s|ere)?> frequen spannung <strom> stroom spanning tension courant",
    "corrente corriente napiecie <prad> <[uvif](ac|dc|pv)> <[uvi]_(ac|dc|pv)> <ac> <dc> <bus> mppt",
    "<string> inverter batter <soc> <status> <fan> insulation efficien <pr> <load> consum <grid>",
)
MONEY = _any_of("revenue income earning saving <price <cost <co_2> <trees> erlos vergutung")
LIFETIME = _any_of(
    "<tot gesamt cumul kumul acumul lifetime counter zahler meter teller compteur",
    "calkowit laczn 累计 累積 累計",
)
TODAY = _any_of("today daily <day> heute tages vandaag <dag <jour <hoy> diari oggi giorn hoje dzi")

# Long tables, with a row for each device or quantity
_INVERTER = "inverter <inv> wechselrichter <wr> omvormer onduleur inversor falownik"
DEVICE = _any_of(
    _INVERTER,
    "device gerat apparaat appareil dispositivo serial serien <sn> source_key manage_object",
)
NOT_AN_INVERTER = _any_of("meter> zahler batter <akku <grid> <load> consum verbrauch wallbox")
PLACE = _any_of("plant <site station anlage system location <ort> <city>")
SERIES = _any_of(
    "entity sensor variable parameter channel kanal metric measurement quantity <field> <type>",
    "plant <site station anlage system <name> statistic series location <ort> <city>",
    "[ck]ategor",
)
IDENTIFIER = _any_of("<id> <no> <nr> number nummer numero <key> <sn> serial")
STATUS = _any_of(
    "stat[eu] mode> error fault alarm event zustand model firmware version qualit flag"
)
VALUE = _any_of("^(state|value|val|reading|wert|messwert|waarde|valeur|valor|valore|wartosc)$")
VALUES = [VALUE, _any_of("^mean$"), _any_of("^sum$")]  # statistics have the others too
UNIT = _any_of("<(units?(_of_measure(ment)?)?|uom|einheit|eenheid|unite|unidad|unita)$")

# Weather. A quantity's patterns run from the surest to the loosest.
NOT_A_READING = _any_of(
    "^column_[0-9]+$ <id> <no> <nr> number index station <stn> <lat> latitude <lon> longitude",
    "^record$ altitude ^elevation$ flag source uncert quality <qn> <qc> <int> ^eor$",
)
LIGHT = _any_of(
    "irrad irragg radia(?!t?d?or|teur) <rad> strahlung <stral straling rayonnement insolat",
    "ensoleill naslonecz promieniow 辐照 辐射 日射 일사",
)
NOT_SUNLIGHT = _any_of(
    "clear terrestrial <toa> <top> extra long_?wave thermal infra <uv <net> reflect <up upward",
    "<rear> <back> <max <hi> <min> duration dauer hours temp heat flux",
    "cloud <wind humid pressure precip <rain <snow <volt <current> <ratio> <std> <spread>",
)
QUANTITIES = {
    "poa_global": [
        _any_of("^poa_global$ <gti> global_tilted glob_inc"),
        _any_of("<poa>(?!_(direct|diffuse|sky|ground)) plane_of_array modulebene"),
    ],
    "dni": [_any_of("^dni$"), _any_of("<dni> <bni> (direct|beam)_normal")],
    "dhi": [_any_of("^dhi$"), _any_of("<dhi> <dif> diffus difus diffuus diff_hor")],
    "ghi": [
        _any_of("^ghi$"),
        _any_of("<ghi> global_horiz glob_hor short_?wave <ssrd>"),
        _any_of("<global"),
        LIGHT,
    ],
    "temp_air": [
        _any_of("^temp_air$"),
        _any_of(
            "air_temp temp[a-z]*_(de_l_|del_|dell_|do_)?(air|ar>|aria|2_m|amb|ext|out) dry_?bulb",
            "ambient <air_?t[cfk]?> <t_?amb> <t_2_m> <2_m_temp out(side|door)_temp aussentemp",
            "lufttemp umgebungstemp buitentemp luchttemp",
        ),
        _any_of("temperat temp[cfk]?> <tavg> <tmean> 气温 気温 기온"),
    ],
    "wind_speed": [
        _any_of("^wind_speed$"),
        _any_of("wind_?speed <wspd> <ws> windgeschw windsnelh ^wind$ <vent> viento vento wiatr"),
    ],
    "relative_humidity": [_any_of("humid <rh> <rhum> feucht vochtig humed umidit wilgot")],
}
TILTED = _any_of(
    "tilt inclin geneigt <plane> <poa> <gti> modul <axis> vertical <[0-9]+_(south|north|deg)"
)
NOT_QUANTITY = {
    "poa_global": NOT_SUNLIGHT,
    "dni": NOT_SUNLIGHT,
    "dhi": re.compile(f"{NOT_SUNLIGHT.pattern}|{TILTED.pattern}"),
    "ghi": re.compile(f"{NOT_SUNLIGHT.pattern}|{TILTED.pattern}|dire[ck]?t|beam|diff?u|cell"),
    "temp_air": _any_of(
        "modul panel cell zell intern <ipm> sink radiator batter cabinet device dew",
        "taupunkt dauw apparent feel soil boden ground surface <sea> water wet <max <min <tempo>",
        "indoor inside innen binnen interieur <room> <logger> transformer kuhlk <igbt> <pv>",
        _INVERTER,
    ),
    "wind_speed": _any_of("dire[cz] richt gust <boe rafale <max <min"),
    "relative_humidity": _any_of("specific absolute indoor inside innen soil <max <min"),
}
CLOUD = _any_of("cloud wolk bewolk nuage nubos")
OTHER_WEATHER = _any_of(
    CLOUD.pattern,
    "<rain <regen> precip niederschlag neerslag <pluie <snow schnee sneeuw <neige pressure druck",
    "luchtdruk pression presion atmosph <dew <wind(?!ing|ow) visib sunshine aerosol albedo",
    LIGHT.pattern,
)
