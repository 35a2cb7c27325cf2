"""Arguments and CSV as people really give them: the right answer, or exit status 2 with the cause."""

import pytest

import treec
from tests.random_models import random_model
from tests.shell.interpreters import ALL, BASHES, answers, run

pytestmark = pytest.mark.parametrize("name", ALL)

MODEL = treec.parse("""
input fever: number
input contact: boolean
input region: {north, "far east", " padded ", "two\\r\\nlines", "süd"}
input age: number optional
input unused: number

if fever >= 37.3 or contact:
    return "stay, \\"now\\""
elif region in {"far east", " padded ", "two\\r\\nlines", "süd"} and (age is missing or age >= 65):
    return "observe"
else:
    return "go"
""")
HEADER = "fever,contact,region,age\n"
CLEAN = HEADER + "37.3,no,north,20\n36.6,no,far east,\n36.6,false,far east,64.5\n,0,north,1\n"
STAY = '"stay, ""now"""'
ANSWERS = [STAY, "observe", "go", '""']


def each_line(change):
    return "".join(change(line.split(",")) + "\n" for line in CLEAN.splitlines())


VARIANTS = {
    "clean": CLEAN,
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "no last line end": CLEAN.rstrip(),
    "blank lines": "\n" + CLEAN.replace("\n", "\n\r\n  \n"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "all quoted": "\ufeff" + each_line(lambda cells: ";".join(f'"{cell}"' for cell in cells) + "\r"),
    "spaces": each_line(lambda cells: " , ".join(cells) + " "),
    "no-break spaces": each_line(lambda cells: "\xa0,\xa0 ".join(cells)),
    "spaces around quotes": each_line(lambda cells: " , ".join(f'"{cell}"' for cell in cells)),
    "reversed": each_line(lambda cells: ",".join(reversed(cells))),
    "extra columns": each_line(lambda cells: ",".join(['"a\n""b"",c"', *cells, '5" pipe', "x;y;z;;;;;", "*", ""])),
    "upper case header": CLEAN.replace(HEADER, HEADER.upper()),
    "exact name first": "FEVER," + CLEAN.rstrip().replace("\n", "\n99,"),
}
FAULTS = {
    "": "the input is empty",
    "fever,contact,region\n": "line 1: the header has no column 'age'",
    "fever;contact;age\n": "line 1: the header has no column 'region'",
    "age," + HEADER: "line 1: the header has 2 columns for 'age'",
    "Age,AGE,fever,contact,region\n": "line 1: the header has 2 columns for 'age'",
    HEADER + "\n37,no,north\n": "line 3: the row has 3 cell(s), but the header has 4",
    HEADER + "37,5,no,north,1\n": "line 2: the row has 5 cell(s), but the header has 4",
    HEADER + '1,no,"two\r\nlines",1\nhot,no,north,1\n': "line 4: 'fever' must be a number, not 'hot'",
    HEADER + "37,maybe,north,1\n": "line 2: 'contact' must be true/false, yes/no or 1/0, not 'maybe'",
    HEADER + "40,no,north,old\n": "line 2: 'age' must be a number, not 'old'",
    HEADER + '37,no,"north,1\n37,no,north,1\n': "line 2: a quote is never closed",
    HEADER + '37,no,"nor"th,1\n': "line 2: text follows a closing quote",
    HEADER.replace(",", ";") + "37;no;north;1,234\n": "not '1,234'; its comma may mark decimals or thousands",
    HEADER.replace(",", ";")
    + "37,5;no;north;1\n37;no;north;1.234\n": "line 3: the numbers have both points and commas",
    CLEAN.replace("\n", "\r"): "a line ends with CR alone",
    CLEAN.encode("utf-16"): "the input is UTF-16",
    (HEADER + "36,no,süd,70\n").encode("cp1252"): "line 2: the value of 'region' is not UTF-8",
}


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
def test_files_as_people_save_them(name, locale):
    printed = {variant: answers(name, MODEL, text, env={"LC_ALL": locale}) for variant, text in VARIANTS.items()}
    assert printed == dict.fromkeys(VARIANTS, ANSWERS)


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
def test_bad_files_stop_with_the_line_and_cause(name, locale):
    for text, cause in FAULTS.items():
        status, _, errors = run(name, MODEL, stdin=text, env={"LC_ALL": locale})
        assert status == 2, text
        assert cause in errors


def test_a_known_category_keeps_its_spaces_and_line_breaks(name):
    rows = '36,no, padded ,70\n36,no,"two\r\nlines",70\n36,no, süd ,70\n,,,\n'
    assert answers(name, MODEL, HEADER + rows) == ["observe"] * 3 + ['""']


def test_unseen_categories_are_counted(name):
    rows = "36,no,North,70\n36,no,far east|north,70\n36,no,体温,70\n36,no,,70\n"
    status, printed, errors = run(name, MODEL, stdin=HEADER + rows)
    assert (status, printed) == (0, "prediction\n" + '""\n' * 4)
    assert errors.endswith("'region' has an unseen category in 3 row(s), such as 'North'\n")


def test_arguments_give_one_answer(name):
    assert run(name, MODEL, "fever=38", "contact=no", "region=north") == (0, 'stay, "now"\n', "")
    assert run(name, MODEL, "region=far east", "fever=36", "contact=NO", "unused=x") == (0, "observe\n", "")
    assert run(name, MODEL, "fever=", "contact=no", "region=north", "age=") == (0, "\n", "")
    assert run(name, MODEL, "fever=38", "contact=", "region=", proba=True) == (0, f"{STAY},0,0,1\n", "")


def test_bad_arguments_stop_with_the_cause(name):
    for arguments, cause in [
        (["fever=38", "contact=no"], "'region' is not given"),
        (["fever=38", "fever=39"], "'fever' is given twice"),
        (["fevers=38"], "there is no input 'fevers'; the inputs are: fever contact region age"),
        (["fever=38", "no"], "expected NAME=VALUE"),
    ]:
        status, printed, errors = run(name, MODEL, *arguments)
        assert (status, printed) == (2, "")
        assert cause in errors


def test_a_learned_model_needs_every_tested_input(name):
    model = next(m for seed in range(99) if len((m := random_model(seed, ensemble=True)).inputs) > 1)
    status, _, errors = run(name, model, f"{model.inputs[0].name}=")
    assert status == 2
    assert f"'{model.inputs[1].name}' is not given" in errors


def test_help_says_what_goes_in(name):
    status, printed, _ = run(name, MODEL, *(() if name in BASHES else ("--",)), "--help")
    assert status == 0
    assert all(word in printed for word in ("NAME=VALUE", "fever", "region"))


def test_input_stays_text(name):
    """`run` fails if the script's folder gains a file."""
    for text in ("a[$(>made)]", "$(>made)", "`>made`", "[$(>made)]=1"):
        assert run(name, MODEL, stdin=f"{HEADER}{text},no,north,1\n")[0] == 2
        assert run(name, MODEL, f"{text}=1")[0] == 2
        assert run(name, MODEL, stdin=f"{text},{HEADER}{text},36,no,{text},70\n")[:2] == (0, 'prediction\n""\n')
