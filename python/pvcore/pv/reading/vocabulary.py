"""What columns are called, in the main European languages.

Each pattern is searched in a heading's words: lower case, without accents, and split at
punctuation, digits and camelCase. A stem matches anywhere, as German and Dutch join their words;
one in <angle brackets> must be a whole word.
"""

import re


def _any_of(*lines: str) -> re.Pattern[str]:
    stems = " ".join(lines).split()
    return re.compile("|".join(stems).replace("<", r"\b").replace(">", r"\b").replace("_", " "))


# Time
TIME = _any_of(
    "time date <day> <ts> <dt> epoch period yyyymmdd zeit datum <tag> tijd <dag> heure horodat",
    "<jour> fecha hora <dia> <data> <ora> giorno czas <tid> <dato> aika paiva",
)
YEAR = _any_of("^(year|yyyy|yr|jahr|jaar|annee|ano|anno|rok)$")
MONTH = _any_of("^(month|mo|monat|maand|mois|mes|mese|miesiac)$")
DAY = _any_of("^(day|dy|tag|dag|jour|dia|giorno|dzien)$")
DAY_OF_YEAR = _any_of("^(doy|day_of_year)$")
HOUR = _any_of("^(hour|hr|hh|stunde|uur|heure|hora|ora|godzina)(_ending)?$")
MINUTE = _any_of("^(minute|min|minuut|minuto|minuta)$")
END = _any_of("<end> ending <until> <to> <bis> <ende> endzeit eind <tot> <fin> <fine> hasta <fim>")
ZONE = _any_of(
    "time_?zone <tz> ^(utc_)?offset$ zeitzone tijdzone fuseau zona_horaria fuso strefa_czas"
)

# Production
SOURCE = _any_of("<pv <fv> solar solaire photovolt fotovolt fotowolt zonne solcell")
PRODUCTION = _any_of(
    "produ[cktzs] prodott <prod> generat generac generaz gerac gerad yield erzeug ertrag ertraeg",
    "opbreng opwek opgewek rendiment uzysk vyrob tuotanto <ac> <pac> <eac>",
    "выработ генерац 発電 发电 發電 발전",
)
POWER = _any_of("power leistung vermogen puissance poten[czt] <moc> effekt vykon <pac> <ppv>")
ENERGY = _any_of("energ yield ertrag opbreng rendiment uzysk <eac> <e_(day|today|total) day_sum")
OUTPUT = _any_of("output")
NOT_PRODUCTION = _any_of(
    "consum consom conso> verbrauch verbruik zu.yci forbruk <load <use <usage demand <home> <house",
    "<haus> <last> <carga> carico self eigen auto direct direkt",
    "grid <netz <net> <reseau> <red> <rede> <rete> siec <feed einspeis eingespeis terugl inject",
    "inyec immess export import purchas bought sold bezug bezogen achet compra preleva afname",
    "batter bateri <bat> akku <accu> charg(?!er) ladung laden storage speicher <soc>",
    "backup <eps> <ev> heat heiz boiler wallbox pump generator diesel <wind> wind(en|kr)",
    "forecast predict expect estimat theor teoric target budget anticip progno previs verwacht",
    "<soll simul model clear peak <max minim ^min> <min$ spitze <rated nominal capacit installed",
    "limit curtail loss verlust reactiv blind apparent schein factor faktor ratio> <rate> specific",
    "spezifisch efficien revenue income earning saving <cost price <co_2 status <state_of",
    "irrad radia strahl stral rayonn temp volt(age)?> spannung tension current_[a-z0-9]$ frequen",
    "zenith azimuth elevation angle (sun|load|operating|work)_hours",
    "^solarenergy$ <gas> water <lux> <rad> kulutus spotreb fogyaszt forbrug",
    "потреб 消費 消费 用电 用電 買電 売電 소비",
)
PART = _any_of(
    "<dc <pdc <ppv> <epv> mppt tracker string phase <phs <l_[123]> <(pv|ac|pac)_[0-9]+>",
    "<pac_[rst]> month year annual monat jahr maand jaar <mois> mensu",
)
TOTAL = _any_of("<tot gesamt <sum summe <all> overall system plant anlage <site>")
LIFETIME = _any_of("<tot gesamt cumul kumul acumul lifetime counter zahler meter teller compteur")
TODAY = _any_of("today daily <day> heute tages vandaag <dag <jour <hoy> diari oggi giorn hoje dzi")

# Long tables, with a row for each device or quantity
DEVICE = _any_of(
    "inverter <inv> wechselrichter <wr> omvormer onduleur inversor falownik device gerat apparaat",
    "appareil dispositivo serial serien <sn> source_key manage_object",
)
SERIES = _any_of(
    "entity sensor variable parameter channel kanal metric measurement quantity <field> <type>",
    "plant <site station anlage system <name>",
)
IDENTIFIER = _any_of("<id> <no> <nr> number nummer numero <key> <sn> serial")
STATUS = _any_of(
    "stat[eu] mode> error fault alarm event zustand model firmware version qualit flag"
)
VALUE = _any_of("^(state|value|val|reading|wert|messwert|waarde|valeur|valor|valore|wartosc)$")
UNIT = _any_of("^(units?|unit_of_measurement|einheit|eenheid|unite|unidad|unita)$")

# Weather. A quantity's patterns run from the surest to the loosest.
NOT_A_READING = _any_of(
    "^column_[0-9]+$ <id> <no> <nr> number index station <stn> <lat> latitude <lon> longitude",
    "^record$ altitude ^elevation$ flag source uncert quality <qn> <qc> <int> ^eor$",
)
LIGHT = _any_of(
    "irrad irragg radia <rad> strahl stral rayonn insolat ensoleill naslonecz promieniow"
)
NOT_SUNLIGHT = _any_of(
    "clear terrestrial <toa> <top> extra long_?wave thermal infra <uv <net> reflect <up upward",
    "<rear> <back> <max <hi> <min> duration dauer hours temp heat flux",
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
        _any_of("global"),
        LIGHT,
    ],
    "temp_air": [
        _any_of("^temp_air$"),
        _any_of(
            "air_temp temp[a-z]*_(de_l_|del_|dell_|do_)?(air|ar>|aria|2_m|amb|ext|out) dry_?bulb",
            "ambient <air_?tc> <t_?amb> <t_2_m> <2_m_temp out(side|door)_temp aussentemp lufttemp",
            "umgebungstemp buitentemp luchttemp",
        ),
        _any_of("temp <tavg> <tmean>"),
    ],
    "wind_speed": [
        _any_of("^wind_speed$"),
        _any_of("wind_?speed <wspd> <ws> windgeschw windsnelh ^wind$ <vent> viento vento wiatr"),
    ],
    "relative_humidity": [_any_of("humid <rh> <rhum> feucht vochtig humed umidit wilgot")],
}
TILTED = _any_of("tilt inclin geneigt <plane> <poa> <gti> modul")
NOT_QUANTITY = {
    "poa_global": NOT_SUNLIGHT,
    "dni": NOT_SUNLIGHT,
    "dhi": re.compile(f"{NOT_SUNLIGHT.pattern}|{TILTED.pattern}"),
    "ghi": re.compile(f"{NOT_SUNLIGHT.pattern}|{TILTED.pattern}|dire[ck]?t|beam|diff?u"),
    "temp_air": _any_of(
        "modul panel cell zell inverter intern <ipm> sink radiator batter cabinet device dew",
        "taupunkt dauw apparent feel soil boden ground surface <sea> water wet <max <min <tempo>",
        "indoor inside innen binnen interieur <room>",
    ),
    "wind_speed": _any_of("dire[cz] richt gust <boe rafale <max <min"),
    "relative_humidity": _any_of("specific absolute indoor inside innen soil <max <min"),
}
OTHER_WEATHER = _any_of(
    "cloud wolk nuage nubos rain regen precip niederschlag neerslag pluie snow schnee sneeuw neige",
    "pressure druck druk pression presion atmosph dew wind visib sunshine aerosol albedo",
    "irrad radia strahl stral rayonn",
)
