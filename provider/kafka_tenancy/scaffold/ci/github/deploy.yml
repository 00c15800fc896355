<% import "parts.j2" as parts with context %>
name: << title("Deploy") >>
# << prefix >>merge.yml calls this for one environment after another.
on:
  workflow_call:
    inputs:
      environment: {type: string, required: true}
      unlock: {type: string}
<< parts.github_defaults() >>
jobs:
  up:
    # The runner must reach the brokers.
    runs-on: ubuntu-latest
    # Limit these environments to the branch << branch >>, in the repo's settings.
    environment: << prefix >>${{ inputs.environment }}
    steps:
      - uses: actions/checkout@v7
      - uses: ./<< within >>.github/actions/setup
      # Saves reading the state of a stack that was found unchanged before. It holds only digests.
      - uses: actions/cache@v5
        with:
          path: << within >>.stacks-cache.json
          key: << prefix >>stacks-${{ inputs.environment }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: << prefix >>stacks-${{ inputs.environment }}-
      # Each of these logins is by OIDC, and runs only if its variable is set.
<< parts.github_aws("AWS_DEPLOYER_ROLE") >>
      - if: vars.GCP_IDENTITY_PROVIDER
        uses: google-github-actions/auth@v3
        with:
          workload_identity_provider: ${{ vars.GCP_IDENTITY_PROVIDER }}
      - if: vars.AZURE_CLIENT_ID
        uses: azure/login@v3
        with:
          client-id: ${{ vars.AZURE_CLIENT_ID }}
          tenant-id: ${{ vars.AZURE_TENANT_ID }}
          allow-no-subscriptions: true
      - name: Vault
        if: vars.VAULT_DEPLOYER_ROLE
        # A Vault that is down must hold up no revocation. The apply then fails at the step that needs it.
        continue-on-error: true
        env:
          VAULT_ADDR: ${{ vars.VAULT_ADDR }}
          VAULT_NAMESPACE: ${{ vars.VAULT_NAMESPACE }}
          VAULT_AUTH_PATH: ${{ vars.VAULT_AUTH_PATH }}
          VAULT_DEPLOYER_ROLE: ${{ vars.VAULT_DEPLOYER_ROLE }}
        run: |
          token=$(python -m kafka_tenancy.pipeline.vault_login)
          echo "::add-mask::$token"
          echo "VAULT_TOKEN=$token" >> "$GITHUB_ENV"
      - name: Newest
        run: |
<< parts.script("newest", 10) >>
      - name: Up
        env:
          ENVIRONMENT: ${{ inputs.environment }}
<< parts.github_secrets(parts.DEPLOYER) >>
          KAFKA_UNLOCK: ${{ inputs.unlock }}
          VAULT_ADDR: ${{ vars.VAULT_ADDR }}
          VAULT_NAMESPACE: ${{ vars.VAULT_NAMESPACE }}
          VAULT_TOKEN: ${{ env.VAULT_TOKEN || secrets.VAULT_TOKEN }}
          PULUMI_BACKEND_URL: ${{ vars.PULUMI_BACKEND_URL }}
          PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
          PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PULUMI_CONFIG_PASSPHRASE }}
          # Faster, and safe: the next run completes one that was killed. Remove both if the program has
          # resources other than kafka-tenancy's.
          PULUMI_SKIP_CHECKPOINTS: "true"
          PULUMI_EXPERIMENTAL: "true"
        run: |
<< parts.script("unlock", 10) >>
<< parts.script("up", 10) >>
