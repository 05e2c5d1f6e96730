import pytest

from charter.cli import main


@pytest.fixture
def run(capsys):
    """Run `charter`, giving its exit status and everything that it printed."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(each) for each in arguments])
        printed = capsys.readouterr()
        return stop.value.code, printed.out + printed.err

    return run
