use clap::Parser;

/// Builds the web example and serves it on localhost.
#[derive(Parser)]
#[command(name = "scripts/web")]
struct Args {
    /// The port to listen on, or 0 for any free one
    #[arg(long, default_value_t = 8080)]
    port: u16,
}

fn main() -> anyhow::Result<()> {
    let page = include_str!("../../../examples/web/index.html");
    let site = serve::Site::build("web", page, Args::parse().port)?;
    println!("Open {}, and press Ctrl-C to stop.", site.url());
    site.serve();
    Ok(())
}
