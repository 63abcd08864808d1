//! Prints its URL and serves until standard input closes. The argument is `Settings` as JSON:
//! `cargo run --release -p idkgen-sim --example serve -- '{"rpm": 6000, "latency": 0.5}'`

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let settings = serde_json::from_str(&std::env::args().nth(1).unwrap_or("{}".into()))?;
    let sim = idkgen_sim::Sim::start(settings);
    println!("{}", sim.url());
    std::io::copy(&mut std::io::stdin(), &mut std::io::sink())?;
    Ok(())
}
