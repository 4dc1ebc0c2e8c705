//! The expected figures were printed by the Go version of the workloads, under Go 1.26.

use crate::Shell;

const THREADS: [u64; 3] = [1, 2, 8];

/// Runs `job` at each thread count and `GOGC`, and with each of the heap's switches.
fn agrees_with_go(job: &str, checksums: [u64; 3], allocations: u64) {
    for (threads, checksum) in THREADS.into_iter().zip(checksums) {
        for gogc in [10, 100, 400] {
            let report = Shell::new()
                .with("GOGC", gogc)
                .report(&format!("{job} --threads {threads}"));
            assert_eq!(report["checksum"], checksum, "{report}");
            let ratio = report["allocations"].as_f64().unwrap() / (allocations * threads) as f64;
            assert!((0.9..=1.1).contains(&ratio), "{report}");
        }
    }
    for switches in [
        "",
        "--collector stw",
        "--workers 0",
        "--workers 3 --no-huge-pages",
    ] {
        let report = Shell::new().report(&format!(
            "{job} --threads 2 --gogc 10 --no-rewind {switches}"
        ));
        assert_eq!(report["checksum"], checksums[1], "{report}");
        assert_eq!(report["rewound_bytes"], 0, "{report}");
        assert_ne!(report["cycles"], 0, "{report}");
    }
}

#[test]
fn trees_agrees_with_go() {
    agrees_with_go("trees --size 12", [413_422, 826_844, 3_307_376], 413_681);
}

#[test]
fn splay_agrees_with_go() {
    let checksums = [
        17520027141573741867,
        8630461471701626552,
        191169382320554392,
    ];
    agrees_with_go("splay --size 200 --ops 2000", checksums, 281_870);
}

#[test]
fn window_agrees_with_go() {
    let checksums = [
        11097012552095536796,
        16629018574087523000,
        9265467664200629984,
    ];
    agrees_with_go("window --size 1000 --ops 20000", checksums, 20_270);
}

#[test]
fn json_agrees_with_go() {
    let checksums = [
        13673341360053388160,
        8899938646397224704,
        17153010511879347200,
    ];
    agrees_with_go(
        "json --size 50 --ops 5000 --input sample.json",
        checksums,
        235_452,
    );
}

#[test]
fn eval_agrees_with_go() {
    let checksums = [26467072, 52951392, 211632912];
    agrees_with_go("eval --size 200 --ops 2000", checksums, 265_207);
}

#[test]
fn persist_agrees_with_go() {
    let checksums = [
        17286106014814476319,
        13723515383683106598,
        5891596160136596223,
    ];
    agrees_with_go("persist --size 3000 --ops 20000", checksums, 244_363);
}

#[test]
fn serve_agrees_with_go() {
    let checksums = [
        11107478028385713760,
        14902571481088069508,
        5697933884797002164,
    ];
    agrees_with_go("serve --size 500 --ops 4000", checksums, 265_112);
}

#[test]
fn eval_collects_beneath_its_one_call() {
    let report = Shell::new().report("eval --size 200 --ops 50000");
    let [peak, allocated] = ["peak_heap_bytes", "allocated_bytes"].map(|key| report[key].as_u64());
    assert!(peak.unwrap() < allocated.unwrap() / 4, "{report}");
}
