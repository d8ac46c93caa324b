//! `evenkeel run`.

use std::net::SocketAddr;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context as _, bail};
use kube::Api;
use kube::api::ListParams;
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::timeout;

use crate::api::ConsumerGroup;
use crate::controller::{self, ConnectionPolicy, Context, Election, Tenure};
use crate::kafka::Allowance;
use crate::telemetry::{self, LogFormat, Telemetry};

#[derive(clap::Args)]
pub struct Args {
    /// Serve only this namespace; may be repeated [default: all]
    #[arg(long, short)]
    namespace: Vec<String>,
    /// Where to serve /metrics, /healthz and /readyz
    #[arg(long, default_value = "0.0.0.0:8080")]
    listen: SocketAddr,
    /// Export series for each partition of every group
    #[arg(long)]
    partition_metrics: bool,
    /// The most ConsumerGroups to serve. Newer ones are refused
    #[arg(long, default_value = "5000")]
    max_groups: NonZeroUsize,
    /// The most partitions to follow, for all groups together
    #[arg(long, default_value = "100000")]
    max_partitions: NonZeroUsize,
    /// The form of the log, which RUST_LOG filters
    #[arg(long, value_enum, default_value = "json")]
    log_format: LogFormat,
    /// The operator's own image, which Jvm and rack-aware pods run as an init container
    #[arg(long)]
    helper_image: Option<String>,
    /// Act only while holding this Lease, in the operator's own namespace, so that several can run
    #[arg(long)]
    lease: Option<String>,
    /// Where KafkaConnections are [default: the operator's own namespace, or the kubeconfig's]
    #[arg(long)]
    connection_namespace: Option<String>,
    /// Reach Kafka only through KafkaConnections, never at an address that a ConsumerGroup gives
    #[arg(long)]
    connections_only: bool,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    telemetry::init_logs(args.log_format);
    // The work comes in slivers, and threads would spend a sixth of it on waking each other.
    // The election and the signals stay on this thread.
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(1)
        .enable_all()
        .build()?;
    let outcome = runtime.block_on(operate(args));
    // A name lookup that hangs must not hold up the exit.
    runtime.shutdown_background();
    outcome
}

async fn operate(args: Args) -> anyhow::Result<()> {
    let mut terminate = signal(SignalKind::terminate())?;
    let client = kube::Client::try_default()
        .await
        .context("no kubeconfig, and not in a cluster")?;
    let listener = TcpListener::bind(args.listen)
        .await
        .with_context(|| format!("--listen {}", args.listen))?;
    let telemetry = Arc::new(Telemetry::new(args.partition_metrics)?);
    tracing::info!(version = env!("CARGO_PKG_VERSION"), listen = %listener.local_addr()?, "starting");
    let mut election = args
        .lease
        .map(|lease| Election::new(client.clone(), &lease));
    let mut tenure = Tenure::default();
    let connection_policy = ConnectionPolicy {
        namespace: args
            .connection_namespace
            .unwrap_or_else(|| client.default_namespace().to_owned()),
        connections_only: args.connections_only,
    };
    let context = Arc::new(Context {
        client,
        connection_policy,
        lookups: Default::default(),
        clusters: Default::default(),
        telemetry: telemetry.clone(),
        helper_image: args.helper_image,
        rotas: Default::default(),
        max_groups: args.max_groups.get(),
        partitions: Arc::new(Allowance::new(args.max_partitions.get())),
    });
    let control = async {
        require_crd(&context.client, args.namespace.first()).await?;
        loop {
            if let Some(election) = &mut election {
                tenure = election.win(|| telemetry.set_ready()).await;
            }
            lead(&context, &args.namespace, &tenure, election.as_mut()).await;
        }
    };
    let outcome = tokio::select! {
        outcome = telemetry::serve(listener, telemetry.clone()) => outcome.map_err(Into::into),
        outcome = control => outcome,
        _ = terminate.recv() => Ok(()),
        _ = tokio::signal::ctrl_c() => Ok(()),
    };
    // Every intent is in status before it is acted on, so there is nothing to finish first.
    tracing::info!("stopping");
    tenure.end();
    if let Some(election) = election {
        election.resign().await;
    }
    outcome
}

/// Returns when the lease is lost. Each tenure starts with empty caches, so none acts on stale ones.
async fn lead(
    context: &Arc<Context>,
    namespaces: &[String],
    tenure: &Tenure,
    election: Option<&mut Election>,
) {
    tracing::info!("leading");
    context.telemetry.set_leading(true);
    let work = controller::run(context.clone(), namespaces, tenure);
    match election {
        Some(election) => tokio::select! {
            () = work => {}
            () = election.keep(tenure) => tracing::warn!("lost the lease; standing by"),
        },
        None => work.await,
    }
    context.telemetry.set_leading(false);
}

/// Other failures are left to the watches, which retry.
async fn require_crd(client: &kube::Client, namespace: Option<&String>) -> anyhow::Result<()> {
    let groups: Api<ConsumerGroup> = match namespace {
        Some(namespace) => Api::namespaced(client.clone(), namespace),
        None => Api::all(client.clone()),
    };
    let first = ListParams::default().limit(1);
    match timeout(Duration::from_secs(15), groups.list_metadata(&first)).await {
        Ok(Err(kube::Error::Api(status))) if status.code == 404 => {
            bail!("the CRD is not installed; run `evenkeel crd | kubectl apply -f -`")
        }
        _ => Ok(()),
    }
}
