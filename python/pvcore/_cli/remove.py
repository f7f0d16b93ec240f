"""Remove people from a gallery, with all their samples.

If one of them is not enrolled, nobody is removed.
"""

from argparse import ArgumentParser, Namespace

from . import options, places
from .info import report_change
from .inputs import as_labels_of, blaming, changing
from .output import as_cell

EXAMPLE = """\
  pvcore remove door.pvc ann bo"""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("gallery", type=places.place, help=f"a gallery: {places.HELP}")
    parser.add_argument(
        "labels", nargs="+", metavar="label", help="a person, as pvcore info lists them"
    )
    options.add_format_options(parser, to_file=False)


def run(args: Namespace) -> None:
    with changing(args, args.gallery) as gallery, blaming(args.gallery):
        gallery.remove(as_labels_of(gallery, dict.fromkeys(args.labels)))
    report_change(args, args.gallery, gallery, f"Removed {as_cell(args.labels)}")
