"""The names of the months in the languages of Western Europe, as locales write them."""

from __future__ import annotations

_NAMES = {
    "Jan": "jan jan. janv. ene gen Jän Jan. Januar janvier enero",
    "Feb": "feb feb. févr. fev Feb. Februar février febrero",
    "Mar": "mar mar. mars Mär mrt März marzo",
    "Apr": "apr apr. avril avr. abr Apr. abril",
    "May": "may mai Mai mag mei maj mayo",
    "Jun": "jun jun. juin giu Juni junio",
    "Jul": "jul jul. juil. lug Juli juillet julio",
    "Aug": "aug aug. août ago Aug. agosto",
    "Sep": "sep sep. sept. sept set Sep. Sept Sept. septembre septiembre",
    "Oct": "oct oct. Okt okt ott out Okt. Oktober octobre octubre",
    "Nov": "nov nov. Nov. novembre noviembre",
    "Dec": "dec dec. déc. Dez dez dic Dez. Dezember décembre diciembre",
}

FOREIGN_MONTHS = {own: name for name, own_names in _NAMES.items() for own in own_names.split()}
"""Each with the English abbreviation."""
