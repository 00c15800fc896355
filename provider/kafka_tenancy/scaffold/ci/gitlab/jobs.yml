<% import "parts.j2" as parts with context %>
stages: [check, preview, comment, deploy, scheduled]

.job:
  image: python:3.12
  before_script:
<% if folder %>
    - cd "./<< folder >>"
<% endif %>
    - python3 -m venv .venv
    - . .venv/bin/activate
    - pip install --quiet --requirement requirements.txt

# A merge request's own code runs here, so these logins must be able to read and no more.
# The runner must reach the brokers.
.reader:
  extends: .job
  environment:
    name: << prefix >>$ENVIRONMENT-read-only
    action: verify
  id_tokens:
    AWS_ID_TOKEN: {aud: sts.amazonaws.com}
  before_script:
    - !reference [.job, before_script]
    - |
<< parts.gitlab_secrets(parts.READER) >>
      if [ -n "${AWS_READER_ROLE:-}" ]; then
        export AWS_ROLE_ARN="$AWS_READER_ROLE" AWS_WEB_IDENTITY_TOKEN_FILE="$VIRTUAL_ENV/aws.jwt"
        export AWS_DEFAULT_REGION="${AWS_REGION:-}"
        printf %s "$AWS_ID_TOKEN" > "$AWS_WEB_IDENTITY_TOKEN_FILE"
      fi

# Protect these jobs' variables, and let their roles trust only the branch << branch >>.
# The runner must reach the brokers.
.deployer:
  extends: .job
  environment:
    name: << prefix >>$ENVIRONMENT
  # One job at a time in each environment, and never cancelled half way.
  resource_group: << prefix >>deploy-$ENVIRONMENT
  interruptible: false
  id_tokens:
    AWS_ID_TOKEN: {aud: sts.amazonaws.com}
    AZURE_ID_TOKEN: {aud: "api://AzureADTokenExchange"}
    GCP_ID_TOKEN: {aud: gcp}
    VAULT_ID_TOKEN: {aud: vault}
  before_script:
    - !reference [.job, before_script]
    - |
<< parts.gitlab_secrets(parts.DEPLOYER) >>
      if [ -n "${AWS_DEPLOYER_ROLE:-}" ]; then
        export AWS_ROLE_ARN="$AWS_DEPLOYER_ROLE" AWS_WEB_IDENTITY_TOKEN_FILE="$VIRTUAL_ENV/aws.jwt"
        export AWS_DEFAULT_REGION="${AWS_REGION:-}"
        printf %s "$AWS_ID_TOKEN" > "$AWS_WEB_IDENTITY_TOKEN_FILE"
      fi
      if [ -n "${AZURE_CLIENT_ID:-}" ]; then
        export AZURE_FEDERATED_TOKEN_FILE="$VIRTUAL_ENV/azure.jwt"
        printf %s "$AZURE_ID_TOKEN" > "$AZURE_FEDERATED_TOKEN_FILE"
      fi
      if [ -n "${GCP_IDENTITY_PROVIDER:-}" ]; then
        export GOOGLE_APPLICATION_CREDENTIALS="$VIRTUAL_ENV/gcp.json"
        printf %s "$GCP_ID_TOKEN" > "$VIRTUAL_ENV/gcp.jwt"
        printf '{"type": "external_account", "audience": "%s", "credential_source": {"file": "%s"}, %s, %s}' \
          "//iam.googleapis.com/$GCP_IDENTITY_PROVIDER" "$VIRTUAL_ENV/gcp.jwt" \
          '"subject_token_type": "urn:ietf:params:oauth:token-type:jwt"' \
          '"token_url": "https://sts.googleapis.com/v1/token"' > "$GOOGLE_APPLICATION_CREDENTIALS"
      fi
      # A Vault that is down must hold up no revocation. The apply then fails at the step that needs it.
      if [ -n "${VAULT_DEPLOYER_ROLE:-}" ] && token=$(python -m kafka_tenancy.pipeline.vault_login); then
        export VAULT_TOKEN="$token"
      fi

check:
  extends: .job
  stage: check
  rules:
    - if: $CI_MERGE_REQUEST_IID
  script:
    - kafka-tenancy check

preview:
  extends: .reader
  stage: preview
  needs: []
  parallel:
    matrix:
      - ENVIRONMENT: << environments | tojson >>
  rules:
    # A fork gets no secrets.
    - if: $CI_MERGE_REQUEST_IID && $CI_MERGE_REQUEST_SOURCE_PROJECT_ID == $CI_MERGE_REQUEST_PROJECT_ID
  script:
    - |
      export KAFKA_TENANCY_PROMETHEUS_URL="${PROMETHEUS_URL:-}"
<< parts.gitlab_secrets(parts.PROMETHEUS) >>
<< parts.script("preview", 6) >>
  artifacts:
    when: always
    expire_in: 1 day
    paths: << [within ~ "previews"] | tojson >>

comment:
  extends: .job
  stage: comment
  rules:
    - if: $CI_MERGE_REQUEST_IID && $CI_MERGE_REQUEST_SOURCE_PROJECT_ID == $CI_MERGE_REQUEST_PROJECT_ID
      when: always
  script:
    - |
<< parts.script("comment", 6) >>
    - python -m kafka_tenancy.pipeline.gitlab comment comment.md

# An approval starts no pipeline, so retry this job afterwards.
approval:
  extends: .job
  stage: comment
  needs: []
  rules:
    - if: $CI_MERGE_REQUEST_IID && $APPROVAL_TOKEN
    - if: $CI_MERGE_REQUEST_IID
      allow_failure: true
  # It installs and runs what << branch >> has, and reads the merge request only as data.
  before_script:
    - git fetch --quiet origin "refs/heads/<< branch >>"
    - base=$(mktemp -d)
    - git worktree add --quiet --detach "$base" FETCH_HEAD
    - cd "$base"
    - !reference [.job, before_script]
  script:
    - python -m kafka_tenancy.pipeline.approval gitlab "<< branch >>" "${CI_MERGE_REQUEST_SOURCE_BRANCH_SHA:-$CI_COMMIT_SHA}"

.deploy:
  extends: .deployer
  stage: deploy
  rules:
    - if: $CI_COMMIT_BRANCH == "<< branch >>" && $KAFKA_JOB == null
      # A stuck tenant in dev must not hold up a revocation in prod. With on_success, each is a gate for the next.
      when: always
  # Saves reading the state of a stack that was found unchanged before. It holds only digests.
  cache:
    key: << prefix >>stacks-$ENVIRONMENT
    paths: << [within ~ ".stacks-cache.json"] | tojson >>
  variables:
    # Faster, and safe: the next run completes one that was killed. Remove both if the program has
    # resources other than kafka-tenancy's.
    PULUMI_SKIP_CHECKPOINTS: "true"
    PULUMI_EXPERIMENTAL: "true"
  script:
    # The Pulumi CLI, from conda-forge unless the image has one.
    - tools=$(python -c 'from kafka_tenancy.sandbox.tools import pulumi; print(pulumi().parent)')
    - export PATH="$PATH:$tools"
    - |
<< parts.script("newest", 6) >>
    - |
<< parts.script("unlock", 6) >>
    - |
<< parts.script("up", 6) >>
<% for environment in environments %>

deploy-<< environment >>:
  extends: .deploy
  needs: [<< "" if loop.first else "deploy-" ~ loop.previtem >>]
  variables:
    ENVIRONMENT: << environment | scalar >>
<% endfor %>

# Make a daily pipeline schedule with the variable KAFKA_JOB=drift.
drift:
  extends: .reader
  stage: scheduled
  parallel:
    matrix:
      - ENVIRONMENT: << environments | tojson >>
  rules:
    - if: $KAFKA_JOB == "drift"
  script:
    - kafka-tenancy drift --env "$ENVIRONMENT"

# Make one for every half hour with KAFKA_JOB=expire. It ends the throttles and suspensions whose time is up.
expire:
  extends: .deployer
  stage: scheduled
  # It may run beside a merge, so it does not wait in that queue.
  resource_group: << prefix >>expire-$ENVIRONMENT
  environment:
    name: << prefix >>$ENVIRONMENT
    action: prepare
  parallel:
    matrix:
      - ENVIRONMENT: << environments | tojson >>
  rules:
    - if: $KAFKA_JOB == "expire"
  script:
    - kafka-tenancy resume --expired --env "$ENVIRONMENT"

# Make a weekly one with KAFKA_JOB=tune. The runner must reach Prometheus.
tune:
  extends: .reader
  stage: scheduled
  parallel:
    matrix:
      # Each environment gets a merge request of its own.
      - ENVIRONMENT: << environments[-1:] | tojson >>
  resource_group: << prefix >>tune
  rules:
    - if: $KAFKA_JOB == "tune"
  script:
    - |
      export KAFKA_TENANCY_PROMETHEUS_URL="${PROMETHEUS_URL:-}"
<< parts.gitlab_secrets(parts.PROMETHEUS) >>
    - kafka-tenancy tune --env "$ENVIRONMENT" --last 7d --write --format markdown > "$VIRTUAL_ENV/tuning.md"
    - >-
      python -m kafka_tenancy.pipeline.gitlab propose "$VIRTUAL_ENV/tuning.md"
      "tune/<< prefix >>$ENVIRONMENT" "Tune the quotas of << prefix >>$ENVIRONMENT"
