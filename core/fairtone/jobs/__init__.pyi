from .creation import Request as Request, create_job as create_job
from .experiments import (
    create_audit as create_audit,
    create_experiment as create_experiment,
)
from .form import (
    Setting as Setting,
    as_arguments as as_arguments,
    format_list as format_list,
    format_value as format_value,
    parse_list as parse_list,
    parse_value as parse_value,
    settings_of as settings_of,
    start_from as start_from,
    swept_values as swept_values,
)
from .job import Job as Job, find_job as find_job
from .scores import final_scores as final_scores
from .status import (
    RunStatus as RunStatus,
    Status as Status,
    all_statuses as all_statuses,
    job_status as job_status,
    varied_text as varied_text,
)
from .work import followed_work as followed_work
