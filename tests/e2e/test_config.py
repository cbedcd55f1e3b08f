"""Settings: reckon's own file, perf's, and their effect."""

import pytest

KEY = "annotate.show_nr_jumps"


@pytest.fixture
def config(tmp_path):
    path = tmp_path / ".config" / "reckon" / "config"
    path.parent.mkdir(parents=True)
    return path


def test_a_value_is_saved_and_listed_with_its_meaning(reckon):
    assert reckon("config", KEY).stdout == f"{KEY}=false\n"
    reckon("config", f"{KEY}=yes", "annotate.use_offset=off")
    listing = reckon("config").stdout
    assert f"{KEY}=true" in listing and "annotate.use_offset=false" in listing and "number of jump" in listing


@pytest.mark.parametrize(
    "text",
    [
        "[annotate]\r\nshow_nr_jumps = true\r\n",
        "[annotate]\rshow_nr_jumps = true\r",
        "[annotate]\rshow_nr_jumps = true\r\n",
        "\ufeff[Annotate]\nSHOW_NR_JUMPS=True",
        "# note\n [ annotate ] ; note\n\tuse_offset = on\n\tshow_nr_jumps = \"yes\" # note\n",
        f"; {'long ' * 100}\nannotate.show-nr-jumps = 1\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_files_as_people_save_them(reckon, config, text, encoding):
    config.write_bytes(text.encode(encoding))
    result = reckon("config", KEY)
    assert (result.stdout, result.stderr) == (f"{KEY}=true\n", "")


def test_saving_keeps_the_rest_of_the_file(reckon, config):
    config.write_bytes(b"# mine\r\n[annotate]\r\nShow_Nr_Jumps = no  # why\r\n")
    reckon("config", f"{KEY}=true")
    assert config.read_bytes() == b"# mine\r\n[annotate]\r\nShow_Nr_Jumps = true  # why\r\n"


def test_an_added_line_ends_like_the_others(reckon, config):
    config.write_bytes(b"# mine\r\n")
    reckon("config", f"{KEY}=true")
    assert config.read_bytes() == b"# mine\r\n[annotate]\r\nshow_nr_jumps = true\r\n"


def test_a_path_may_start_at_home(reckon, config, tmp_path):
    config.write_text("[events]\ndir = '~/my events'\n")
    assert reckon("config", "events.dir").stdout == f"events.dir={tmp_path}/my events\n"


def test_saving_into_a_file_that_cannot_be_read_is_refused(reckon, config):
    config.write_text("[annotate\n")
    assert "config:1: " in reckon("config", f"{KEY}=true", status=2).stderr


def test_valgrinds_file_as_people_save_it(reckon, tmp_path):
    path = tmp_path / ".valgrindrc"
    path.write_text("\ufeff--tool=callgrind # mine\r\n# --bogus\r\n  --callgrind-out-file=out#1\r\n")
    path.chmod(0o644)
    reckon("valgrind", "true")
    assert (tmp_path / "out#1").exists()
    path.write_text("--tool=lackey\n--bogus\n")
    assert ".valgrindrc:2: --bogus" in reckon("valgrind", "true", status=125).stderr


@pytest.mark.parametrize(
    "line, status",
    [
        ("show_nr_jumps = maybe", 2),
        ("nonsense", 2),
        ("show_nr_jump = 1", 0),
        ("[annotate] show_nr_jumps = true", 2),
    ],
)
def test_a_mistake_is_reported_with_its_line(reckon, config, line, status):
    config.write_text(f"[annotate]\n\n{line}\n")
    assert "config:3: " in reckon("config", status=status).stderr


def test_bad_arguments_change_nothing(reckon, config):
    assert f"did you mean '{KEY}'" in reckon("config", "show_nr_jumps=true", status=2).stderr
    assert "false or true" in reckon("config", f"{KEY}=maybe", status=2).stderr
    assert not config.exists()


@pytest.mark.parametrize(
    "key, value, vanishes",
    [
        ("jump_arrows", "false", "↑"),
        ("hide_src_code", "true", "sink +="),
        ("show_linenr", "false", "17  sink"),
        ("use_offset", "false", "offset"),
        ("disassembler_style", "intel", "%rip"),
    ],
)
def test_perf_settings_apply_until_overridden(reckon, program, tmp_path, key, value, vanishes):
    reckon.record(program("report/loops.c"))
    default = reckon("config", f"annotate.{key}").stdout.strip()
    (tmp_path / ".perfconfig").write_text(f"[colors]\n\ttop = red, default\n[annotate]\n\t{key} = {value}\n")
    assert vanishes not in reckon("annotate", "nested").stdout
    reckon("config", default)
    assert vanishes in reckon("annotate", "nested").stdout


def test_a_failed_save_changes_nothing(reckon, config):
    config.write_text("# mine\n")
    limited = ["sh", "-c", 'ulimit -f 0; exec "$@"', "sh", reckon.path]
    assert "File too large" in reckon.native(*limited, "config", f"{KEY}=true", status=2).stderr
    assert [path.read_text() for path in config.parent.iterdir()] == ["# mine\n"]


@pytest.mark.parametrize("value", ["/it's", '"/a#b"'])
def test_a_path_is_never_silently_changed(reckon, config, value):
    config.write_text(f"[events]\ndir = {value}\n")
    assert "config:2: " in reckon("config", "events.dir", status=2).stderr
