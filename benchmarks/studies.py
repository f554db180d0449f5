"""Print the tables of docs/studies.md."""

from tests.support.study_tables import ablation, figure_4

if __name__ == "__main__":
    figure_4()
    ablation()
