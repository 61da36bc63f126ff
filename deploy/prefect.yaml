# For a Prefect server and work pool that you already have. Install crawl-classify where the worker runs, copy this
# file into the project's folder, and there:
#
#   CRAWL_CLASSIFY_POOL=my-pool CRAWL_CLASSIFY_PROJECT=$PWD CRAWL_CLASSIFY_TIMEZONE=Europe/Paris prefect deploy --all
name: crawl-classify

pull:
  - prefect.deployments.steps.set_working_directory:
      directory: "{{ $CRAWL_CLASSIFY_PROJECT }}"

deployments:
  - name: crawl-classify
    entrypoint: crawl_classify.flows.crawl_classify
    parameters:
      project: "{{ $CRAWL_CLASSIFY_PROJECT }}"
    work_pool:
      name: "{{ $CRAWL_CLASSIFY_POOL }}"
    schedules:
      - cron: "0 2 * * *"
        timezone: "{{ $CRAWL_CLASSIFY_TIMEZONE }}"

  - name: recluster
    entrypoint: crawl_classify.flows.recluster
    parameters:
      project: "{{ $CRAWL_CLASSIFY_PROJECT }}"
    work_pool:
      name: "{{ $CRAWL_CLASSIFY_POOL }}"
    schedules:
      - cron: "0 12 * * 0"
        timezone: "{{ $CRAWL_CLASSIFY_TIMEZONE }}"
